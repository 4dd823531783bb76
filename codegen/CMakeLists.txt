pq_tablegen(Passes.td Passes.h.inc -gen-pass-decls -name Codegen)

pq_add_library(PQCodegen
  ArenaPlanner.cpp
  Backend.cpp
  Compile.cpp
  EntryPoints.cpp
  ExpandConversions.cpp
  GenerateKernels.cpp
  Kernels/BitPacking.cpp
  Kernels/Combiners.cpp
  Kernels/Contraction.cpp
  Kernels/ContractionEpilogue.cpp
  Kernels/ContractionPlan.cpp
  Kernels/ContractionShape.cpp
  Kernels/Emitter.cpp
  Kernels/EvaluateReductions.cpp
  Kernels/Evaluator.cpp
  Kernels/ExactSums.cpp
  Kernels/Index.cpp
  Kernels/InputBand.cpp
  Kernels/KernelFunction.cpp
  Kernels/KernelMemory.cpp
  Kernels/LoopNest.cpp
  Kernels/Materialize.cpp
  Kernels/Sequential.cpp
  Kernels/VectorLoops.cpp
  LookupDecoders.cpp
  LowerToLlvm.cpp
  MathExpansions.cpp
  ResolveTarget.cpp
  Target.cpp
  TargetRequest.cpp
  WeightBlob.cpp
  LINK PQNNDialect PQPositTransforms)

add_subdirectory(Library)
add_subdirectory(Device)
