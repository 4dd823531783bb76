pq_tablegen(IR/NNOps.td IR/NNDialect.h.inc -gen-dialect-decls -dialect=nn)
pq_tablegen(IR/NNOps.td IR/NNDialect.cpp.inc -gen-dialect-defs -dialect=nn)
pq_tablegen(IR/NNOps.td IR/NNEnums.h.inc -gen-enum-decls)
pq_tablegen(IR/NNOps.td IR/NNEnums.cpp.inc -gen-enum-defs)
pq_tablegen(IR/NNOps.td IR/NNOps.h.inc -gen-op-decls)
pq_tablegen(IR/NNOps.td IR/NNOps.cpp.inc -gen-op-defs)

pq_add_library(PQNNDialect
  IR/Attention.cpp
  IR/BodyInterpreter.cpp
  IR/Builders.cpp
  IR/Constants.cpp
  IR/InputRounding.cpp
  IR/NNDialect.cpp
  IR/Origin.cpp
  IR/Signature.cpp
  IR/Verifiers.cpp
  LINK PQPositDialect)

pq_tablegen(Transforms/Passes.td Transforms/Passes.h.inc -gen-pass-decls -name NN)

pq_add_library(PQNNTransforms
  Transforms/ChannelFlow.cpp
  Transforms/Filter.cpp
  Transforms/FoldChannelOps.cpp
  Transforms/FormKernels.cpp
  Transforms/FusionGroups.cpp
  Transforms/FusionPipeline.cpp
  Transforms/Levels.cpp
  Transforms/OrientScores.cpp
  Transforms/ReassembleSoftmax.cpp
  Transforms/RemoveDeadChannels.cpp
  Transforms/SinkTransposes.cpp
  Transforms/SplitPools.cpp
  LINK PQNNDialect)
