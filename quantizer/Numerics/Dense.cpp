//===- Dense.cpp - Picks a build of the linear algebra --------------------===//

#include "quantizer/Numerics/Dense.h"

using namespace pq::quantizer;

static DenseRoutines pickRoutines() {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
    return getAvx2Routines();
#endif
  return getPortableRoutines();
}

const DenseRoutines &pq::quantizer::getDenseRoutines() {
  static const DenseRoutines routines = pickRoutines();
  return routines;
}
