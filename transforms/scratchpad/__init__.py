"""The program's objects in the array's memory: whether they fit, their rows, and their banks."""

PASSES = {
    "check-capacity": "capacity:CheckCapacity",
    "pad-rows": "padding:PadRows",
    "place-objects": "placement:PlaceObjects",
    "reuse-buffers": "reuse:ReuseBuffers",
}
