pq_tablegen(IR/ProgramOps.td IR/ProgramDialect.h.inc -gen-dialect-decls -dialect=program)
pq_tablegen(IR/ProgramOps.td IR/ProgramDialect.cpp.inc -gen-dialect-defs -dialect=program)
pq_tablegen(IR/ProgramAttrs.td IR/ProgramAttrs.h.inc -gen-attrdef-decls)
pq_tablegen(IR/ProgramAttrs.td IR/ProgramAttrs.cpp.inc -gen-attrdef-defs)
pq_tablegen(IR/ProgramAttrs.td IR/ProgramEnums.h.inc -gen-enum-decls)
pq_tablegen(IR/ProgramAttrs.td IR/ProgramEnums.cpp.inc -gen-enum-defs)
pq_tablegen(IR/ProgramOps.td IR/ProgramOps.h.inc -gen-op-decls)
pq_tablegen(IR/ProgramOps.td IR/ProgramOps.cpp.inc -gen-op-defs)
pq_tablegen(Passes.td Passes.h.inc -gen-pass-decls -name Codegen)

pq_add_library(PQCodegen
  Contraction/Contraction.cpp
  Contraction/ContractionEpilogue.cpp
  Contraction/ContractionPlan.cpp
  Contraction/ContractionShape.cpp
  Contraction/ExactSums.cpp
  Contraction/HardwareContraction.cpp
  Contraction/InputBand.cpp
  Contraction/IntegerEpilogue.cpp
  Contraction/PanelLoops.cpp
  Contraction/QuireContraction.cpp
  Contraction/QuireOperand.cpp
  Contraction/RecordedPlan.cpp
  Contraction/RegisterTile.cpp
  Contraction/StagedOperand.cpp
  Contraction/WeightPanel.cpp
  Elements/BitPacking.cpp
  Elements/EvaluateReductions.cpp
  Elements/Evaluator.cpp
  Elements/FixedPointEncoder.cpp
  Elements/FixedPointRounding.cpp
  Elements/FixedPointSum.cpp
  Elements/HardwareSums.cpp
  Elements/InPlace.cpp
  Elements/IntegerSums.cpp
  Elements/KernelMemory.cpp
  Elements/LinearForm.cpp
  Elements/LookupDecoders.cpp
  Elements/QuireSum.cpp
  Elements/Scaling.cpp
  Elements/StoreLoops.cpp
  Elements/UnaryChain.cpp
  IR/ConstantPool.cpp
  IR/ProgramDialect.cpp
  IR/Verifiers.cpp
  Kernels/Arithmetics.cpp
  Kernels/Attention.cpp
  Kernels/AttentionSlices.cpp
  Kernels/AttentionTiles.cpp
  Kernels/KernelFunction.cpp
  Kernels/LoopNest.cpp
  Kernels/Materialize.cpp
  Kernels/NormRows.cpp
  Kernels/Sequential.cpp
  Loops/Combiners.cpp
  Loops/Conversions.cpp
  Loops/CostEstimate.cpp
  Loops/Emitter.cpp
  Loops/Index.cpp
  Loops/Shuffles.cpp
  Loops/VectorLoops.cpp
  Loops/Window.cpp
  Loops/WorkPartition.cpp
  Lowering/EmulateMissingOps.cpp
  Lowering/ExpandConversions.cpp
  Lowering/LowerQuire.cpp
  Lowering/LowerToIntegers.cpp
  Lowering/LowerToLlvm.cpp
  Lowering/MathExpansions.cpp
  Lowering/VerifyNoIeee.cpp
  Object/AvoidLlvmBugs.cpp
  Object/Backend.cpp
  Object/CheckObject.cpp
  Object/Compile.cpp
  Object/CrashRecovery.cpp
  Object/FloatIdioms.cpp
  Object/ObjectUsage.cpp
  Object/PortableBitcode.cpp
  Object/ProcessorCheck.cpp
  Object/Selftest.cpp
  Object/StandIn.cpp
  Object/ThreadPool.cpp
  Passes.cpp
  Program/ArenaPlanner.cpp
  Program/CheckKernels.cpp
  Program/ChooseNanChecks.cpp
  Program/EmitEntryPoints.cpp
  Program/EmitKernels.cpp
  Program/EntryBuilder.cpp
  Program/Extras.cpp
  Program/FormEntryPoints.cpp
  Program/LinkWeights.cpp
  Program/MergeKernels.cpp
  Program/NanChecks.cpp
  Program/PackWeights.cpp
  Program/PlanArena.cpp
  Program/PlanContractions.cpp
  Program/SelftestEntry.cpp
  Program/ThreadedEntries.cpp
  Reals/Bits.cpp
  Reals/DoubleFunctions.cpp
  Reals/Real.cpp
  Reals/RealConversions.cpp
  Reals/RealFunctions.cpp
  Reals/Routines.cpp
  Reals/SoftDouble.cpp
  Target/Hooks.cpp
  Target/ResolveTarget.cpp
  Target/Target.cpp
  Target/TargetRequest.cpp
  Target/X86Features.cpp
  LINK PQDeviceFiles PQNNDialect PQPositTransforms PQSupport)

add_subdirectory(Library)
