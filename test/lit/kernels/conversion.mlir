// RUN: rm -rf %t && mkdir %t
// RUN: neura-opt %root/examples/gemv.mlir --neura-conversion=output-dir=%t | FileCheck %s
// RUN: FileCheck %s --check-prefix=ASM < %t/tmp-generated-instructions.asm

// CHECK: mapping_info = {compiled_ii =
// ASM: LOAD_INDEXED
