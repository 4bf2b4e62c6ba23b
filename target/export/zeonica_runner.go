// Runs a folder of `neura export --to zeonica`, and compares the outcome with memory-after.json.
// In a checkout of Zeonica:
//
//	go run DIR/main.go [-spec ARCH_SPEC] [-o RESULT.json] DIR
package main

import (
	"encoding/binary"
	"encoding/json"
	"flag"
	"fmt"
	"log/slog"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"

	"github.com/sarchlab/akita/v4/sim"
	"github.com/sarchlab/zeonica/core"
	"github.com/sarchlab/zeonica/runtimecfg"
)

type image struct {
	Tile    [2]int
	Returns string
	Places  []struct {
		Type           string
		Address, Words int
	}
	Words []uint32
}

func (memory image) typeAt(address int) string {
	for _, place := range memory.Places {
		if place.Address <= address && address < place.Address+place.Words {
			return place.Type
		}
	}
	return ""
}

// The sign and the payload of a computed NaN depend on the machine, so all NaNs are equal.
func bothNaN(kind string, a, b uint32) bool {
	const infinity, magnitude = 0x7F800000, 0x7FFFFFFF
	return kind == "f32" && a&magnitude > infinity && b&magnitude > infinity
}

type outcome struct {
	Returned uint32   `json:"returned"`
	Cycles   int64    `json:"cycles"`
	Words    []uint32 `json:"words"`
}

func fail(format string, values ...any) {
	fmt.Fprintf(os.Stderr, "error: "+format+"\n", values...)
	os.Exit(1)
}

func check(err error) {
	if err != nil {
		fail("%v", err)
	}
}

func readJSON[T any](path string) (value T) {
	text, err := os.ReadFile(path)
	check(err)
	check(json.Unmarshal(text, &value))
	return value
}

// Refuses an array on which the code would hang, or quietly see several memories.
func checkTile(config runtimecfg.ResolvedConfig, program core.Program, tile, preloaded [2]int) {
	if tile[0] >= config.Columns || tile[1] >= config.Rows {
		fail("the code uses tile %v, which this array does not have", tile)
	}
	group, shares := config.MemoryShare[tile]
	shares = shares && group == config.MemoryShare[preloaded] &&
		config.MemoryShareBase[tile] == config.MemoryShareBase[preloaded]
	accesses := tile == preloaded
	for _, entry := range program.EntryBlocks {
		for _, slot := range entry.InstructionGroups {
			for _, op := range slot.Operations {
				accesses = accesses || op.OpCode == "LOAD" || op.OpCode == "STORE"
			}
		}
	}
	if accesses && !shares {
		fail("memory_share must list tile %v, with the group and the base of tile %v", tile, preloaded)
	}
}

func run(folder, spec string, memory image) outcome {
	// Zeonica prints each word that is preloaded.
	stdout := os.Stdout
	os.Stdout, _ = os.OpenFile(os.DevNull, os.O_WRONLY, 0)
	defer func() { os.Stdout = stdout }()
	slog.SetLogLoggerLevel(slog.LevelError)
	core.SetTraceEnabled(false)

	rt, err := runtimecfg.LoadRuntime(spec, "neura")
	check(err)
	if rt.Config.MemoryMode != "shared" || rt.Config.EnableFIFOModel {
		fail("%s: the code needs memory_mode: shared, and enable_fifo_model: false", spec)
	}
	if rt.Config.EnableTrace {
		log, err := rt.InitTraceLogger(core.LevelTrace)
		check(err)
		defer runtimecfg.CloseTraceLog(log)
	}

	x, y := memory.Tile[0], memory.Tile[1]
	checkTile(rt.Config, core.Program{}, memory.Tile, memory.Tile)
	for address, word := range memory.Words {
		rt.Driver.PreloadSharedMemory(x, y, binary.BigEndian.AppendUint32(nil, word), uint32(address))
	}
	programs := core.LoadProgramFileFromYAML(filepath.Join(folder, "instructions.yaml"))
	for _, name := range slices.Sorted(maps.Keys(programs)) {
		var tile [2]int
		_, err := fmt.Sscanf(name, "(%d,%d)", &tile[0], &tile[1])
		check(err)
		checkTile(rt.Config, programs[name], tile, memory.Tile)
		rt.Driver.MapProgram(programs[name], tile)
		rt.Engine.Schedule(sim.MakeTickEvent(rt.Device.GetTile(tile[0], tile[1]).GetTickingComponent(), 0))
	}
	rt.Driver.Run()

	result := outcome{
		Returned: rt.Device.GetTile(x, y).GetRetVal(),
		Cycles:   int64(math.Round(float64(rt.Engine.CurrentTime()) * float64(rt.Config.DeviceFreq))),
	}
	for address := range memory.Words {
		result.Words = append(result.Words, rt.Driver.ReadSharedMemory(x, y, uint32(address)))
	}
	return result
}

func main() {
	spec := flag.String("spec", "", "Zeonica's array file. Default: DIR/arch_spec.yaml")
	output := flag.String("o", "", "a JSON file for the returned word, the memory and the cycles")
	flag.Parse()
	if flag.NArg() != 1 {
		fail("give the folder of an export, after any options")
	}
	folder := flag.Arg(0)
	if *spec == "" {
		*spec = filepath.Join(folder, "arch_spec.yaml")
	}
	expected := readJSON[outcome](filepath.Join(folder, "memory-after.json"))
	memory := readJSON[image](filepath.Join(folder, "memory.json"))
	got := run(folder, *spec, memory)
	if *output != "" {
		text, err := json.Marshal(got)
		check(err)
		check(os.WriteFile(*output, text, 0o666))
	}
	if got.Returned != expected.Returned && !bothNaN(memory.Returns, got.Returned, expected.Returned) {
		fail("the run returned %d, and not %d", got.Returned, expected.Returned)
	}
	if len(got.Words) != len(expected.Words) {
		fail("memory.json has %d words, and memory-after.json %d", len(got.Words), len(expected.Words))
	}
	for address, word := range expected.Words {
		if got.Words[address] != word && !bothNaN(memory.typeAt(address), got.Words[address], word) {
			fail("word %d is %d, and not %d", address, got.Words[address], word)
		}
	}
	fmt.Printf("passed: %d cycles on Zeonica, %d in Neura's simulator\n", got.Cycles, expected.Cycles)
}
