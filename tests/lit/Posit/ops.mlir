// RUN: posit-opt %s | posit-opt | FileCheck %s
// RUN: posit-opt %s --emit-bytecode | posit-opt | FileCheck %s

!p = !posit<8, 1>

// CHECK-LABEL: @roundings
func.func @roundings(%x: f32, %n: i64, %t: tensor<4xf32>, %s: tensor<1xf32>) {
  // CHECK: posit.from_float %{{.*}} rounding truncate flush : f32 to !posit<8, 1>
  %0 = posit.from_float %x rounding truncate flush : f32 to !p
  // CHECK: posit.convert %{{.*}} rounding nearest : !posit<8, 1> to !posit<6, 0, truncate>
  %1 = posit.convert %0 rounding nearest : !p to !posit<6, 0, truncate>
  // CHECK: posit.from_unsigned %{{.*}} rounding truncate : i64 to !posit<8, 1>
  %2 = posit.from_unsigned %n rounding truncate : i64 to !p
  // CHECK: posit.quantize %{{.*}} rounding truncate flush :
  %3 = posit.quantize %t, %s rounding truncate flush
      : tensor<4xf32>, tensor<1xf32> to tensor<4x!p>
  return
}

// CHECK-LABEL: @arithmetic
func.func @arithmetic(%a: tensor<?x!p>, %c: i1) -> tensor<?xi1> {
  // CHECK: posit.fma %{{.*}}, %{{.*}}, %{{.*}} : tensor<?x!posit<8, 1>>
  %0 = posit.fma %a, %a, %a : tensor<?x!p>
  // CHECK: posit.select %{{.*}} : i1, tensor<?x!posit<8, 1>>
  %1 = posit.select %c, %0, %a : i1, tensor<?x!p>
  // CHECK: posit.compare ge, %{{.*}} : tensor<?x!posit<8, 1>>
  %2 = posit.compare ge, %1, %a : tensor<?x!p>
  return %2 : tensor<?xi1>
}

// CHECK-LABEL: @quire
func.func @quire(%a: vector<4x!p>) -> !p {
  // CHECK: posit.quire_clear : !posit.quire<8, 1>
  %0 = posit.quire_clear : !posit.quire<8, 1>
  // CHECK: posit.quire_mul_add %{{.*}} : !posit.quire<8, 1>, vector<4x!posit<8, 1>>
  %1 = posit.quire_mul_add %0, %a, %a : !posit.quire<8, 1>, vector<4x!p>
  // CHECK: posit.quire_round %{{.*}} rounding truncate : !posit.quire<8, 1> to !posit<8, 1>
  %2 = posit.quire_round %1 rounding truncate : !posit.quire<8, 1> to !p
  return %2 : !p
}
