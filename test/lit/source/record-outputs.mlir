// RUN: neura-opt %s --record-outputs | FileCheck %s

memref.global "private" @read : memref<1xi32> = dense<1>
memref.global "private" @written : memref<1xi32> = dense<0>

// CHECK: @kernel() attributes {neura.written_globals = ["written"]}
func.func @kernel() {
  %from = memref.get_global @read : memref<1xi32>
  %to = memref.get_global @written : memref<1xi32>
  %x = affine.load %from[0] : memref<1xi32>
  affine.store %x, %to[0] : memref<1xi32>
  return
}
