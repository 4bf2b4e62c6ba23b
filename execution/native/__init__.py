"""The native engine, which compiles a circuit to machine code with llvmlite (the `fast` extra).

It has no table of ops. `translator` reads the Python source of each behaviour and runs it on
symbolic numbers, which write LLVM IR as they compute. Whatever that leaves out, such as every
trap, is the slow path: there the native code calls the Python behaviour itself.
"""
