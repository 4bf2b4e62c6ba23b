// Linear(8, 16), GELU, Linear(16, 4), on a batch of any size.
// Written in the form that torch-mlir gives such a model; the weights are random.
#map = affine_map<(d0, d1) -> (d0, d1)>
#map1 = affine_map<(d0, d1) -> (d1)>
module {
  func.func @forward(%arg0: tensor<?x8xf32>) -> tensor<?x4xf32> {
    %c0 = arith.constant 0 : index
    %cst = arith.constant 0.000000e+00 : f32
    %cst_0 = arith.constant 1.000000e+00 : f32
    %cst_1 = arith.constant 5.000000e-01 : f32
    %cst_2 = arith.constant 1.41421354 : f32
    %cst_3 = arith.constant dense_resource<fc1_weight> : tensor<16x8xf32>
    %cst_4 = arith.constant dense_resource<fc1_bias> : tensor<16xf32>
    %cst_5 = arith.constant dense_resource<fc2_weight> : tensor<4x16xf32>
    %cst_6 = arith.constant dense_resource<fc2_bias> : tensor<4xf32>
    %dim = tensor.dim %arg0, %c0 : tensor<?x8xf32>
    %0 = tensor.empty() : tensor<8x16xf32>
    %transposed = linalg.transpose ins(%cst_3 : tensor<16x8xf32>) outs(%0 : tensor<8x16xf32>) permutation = [1, 0] 
    %1 = tensor.empty(%dim) : tensor<?x16xf32>
    %2 = linalg.fill ins(%cst : f32) outs(%1 : tensor<?x16xf32>) -> tensor<?x16xf32>
    %3 = linalg.matmul ins(%arg0, %transposed : tensor<?x8xf32>, tensor<8x16xf32>) outs(%2 : tensor<?x16xf32>) -> tensor<?x16xf32>
    %4 = linalg.generic {indexing_maps = [#map, #map1, #map], iterator_types = ["parallel", "parallel"]} ins(%3, %cst_4 : tensor<?x16xf32>, tensor<16xf32>) outs(%1 : tensor<?x16xf32>) {
    ^bb0(%in: f32, %in_8: f32, %out: f32):
      %11 = arith.addf %in, %in_8 : f32
      linalg.yield %11 : f32
    } -> tensor<?x16xf32>
    %5 = linalg.generic {indexing_maps = [#map, #map], iterator_types = ["parallel", "parallel"]} ins(%4 : tensor<?x16xf32>) outs(%1 : tensor<?x16xf32>) {
    ^bb0(%in: f32, %out: f32):
      %11 = arith.divf %in, %cst_2 : f32
      %12 = math.erf %11 : f32
      %13 = arith.addf %12, %cst_0 : f32
      %14 = arith.mulf %13, %cst_1 : f32
      %15 = arith.mulf %in, %14 : f32
      linalg.yield %15 : f32
    } -> tensor<?x16xf32>
    %6 = tensor.empty() : tensor<16x4xf32>
    %transposed_7 = linalg.transpose ins(%cst_5 : tensor<4x16xf32>) outs(%6 : tensor<16x4xf32>) permutation = [1, 0] 
    %7 = tensor.empty(%dim) : tensor<?x4xf32>
    %8 = linalg.fill ins(%cst : f32) outs(%7 : tensor<?x4xf32>) -> tensor<?x4xf32>
    %9 = linalg.matmul ins(%5, %transposed_7 : tensor<?x16xf32>, tensor<16x4xf32>) outs(%8 : tensor<?x4xf32>) -> tensor<?x4xf32>
    %10 = linalg.generic {indexing_maps = [#map, #map1, #map], iterator_types = ["parallel", "parallel"]} ins(%9, %cst_6 : tensor<?x4xf32>, tensor<4xf32>) outs(%7 : tensor<?x4xf32>) {
    ^bb0(%in: f32, %in_8: f32, %out: f32):
      %11 = arith.addf %in, %in_8 : f32
      linalg.yield %11 : f32
    } -> tensor<?x4xf32>
    return %10 : tensor<?x4xf32>
  }
}

{-#
  dialect_resources: {
    builtin: {
      fc1_weight: "0x040000007DAF413C2DA3E63EB630B6BE61B5E53E41AF40BE06079DBDA2C8A73ECEF5B9BDC0224B3DC6E3F1BE78CC813E2A3C1C3DCF5A2EBEEDAC933E4B8749BEFF783EBDE35EBBBEB36CC6BDB7D497BE226473BECC2F803E87DC60BE8EA172BC3023F63E555EEC3E562F663E7EDD283DA27664BE05BFADBE109AF03E44A2833C43ADC4BE32E8FC3D69A98D3E466EE73D0BA8D53E7CBAEBBE0834EA3C6B8F26BDB713E0BE55B8103E4B8CB43EDC57BE3D04A975BEF304AE3E9D941B3C4B67323C2D8D813E9043B4BE1DA6A33E90AF3B3E5FFE923E79E49DBE7ACF9A3ECA0A9EBEBC3ED6BE4FE0B53E27FAB83E78C9C03E971DE6BCDC5F67BE765EFCBEDC37153EED2F613EBACFAB3E6B5B5FBEEDCE91BEE3AC0E3E26309C3E4566ED3E69EEB2BE53B791BC3318CA3E99469EBDDB4CB73DF575F3BE789F313EC992D63EA655A73EEA62C53E3334243EF94682BE0F7B893E5E9F93BEDB9CA93E70E3DFBE57A6A63EB4C5ABBEEEB2FFBDFDA83BBEDBED433E3A92A4BEA677D4BD8F04FDBE963473BEC267A1BDB1C4C9BE155B083E1FE4F4BD74B3663E0D8F1D3EFED88CBD6F11BC3E6E4E073E48DC9E3E900022BE92DE323DFA7E9BBE3806FE3E437983BEBCF778BED586DABE760278BEC8B8863E9DA44A3E8B1EBEBEAB76FDBDF7F3A1BDA1F1283ED58334BD8530B13D24EBAD3EB3E8673E893B0ABE645E53BDC47907BEDCD0C7BEB9F097BE",
      fc1_bias: "0x04000000D5615DBEAF533EBE62703FBEBE149D3D5981F13EC7A08C3E820F953ED7BE843E81A1C63DC2DBD53E682E423E53DFBA397988D8BE743F3DBCD10793BE3B0FBCBE",
      fc2_weight: "0x0400000002FD9E3BB88A693E44EE27BE862D5C3E34F7A73CFBBF8FBE6773BE3EC228A1BD7DBE27BE6B218E3E30D299BE785B3F3EE6BB7FBE3824B0BDACA05BBE59C48B3E131AB4BD266FC23E793ACD3DA79D1E3E2A118D3C467E1CBED01EABBD4D9BB43E3BC674BE76F9C73EAA9A533EA0B9E5BD1ADBE73DF6FFC2BD7729C2BD5562473B49F3C5BE8884A8BBAE2AC13E34BF2FBE14574B3E28783BBD2F286EBE99E3A53E55E8C5BE2AF720BEA866CC3E6FD942BEF9F78E3EBA26AD3D57B47A3E3A83D53D1DF5E0BD5FA3553EB2F3C1BE88482EBD17F4D1BD703F96BCCD8698BE875263BEA6544B3D0BE1B7BDBDEC6E3E7B41AC3D8FF9933E99593E3ED9D3A63D3DFC2DBE",
      fc2_bias: "0x040000002BA3673EF8C24BBE58FEADBEDE96BD3E"
    }
  }
#-}
