pq_tablegen_classes(IR/NNOps.td IR/NNDialect dialect -dialect=nn)
pq_tablegen_classes(IR/NNOps.td IR/NNEnums enum)
pq_tablegen_classes(IR/NNOps.td IR/NNAttrs attrdef -attrdefs-dialect=nn)
pq_tablegen_classes(IR/NNOps.td IR/NNOps op)

pq_add_library(PQNNDialect
  IR/Attention.cpp
  IR/BodyInterpreter.cpp
  IR/Builders.cpp
  IR/Constants.cpp
  IR/Extent.cpp
  IR/ExtentText.cpp
  IR/InputRounding.cpp
  IR/NNDialect.cpp
  IR/Origin.cpp
  IR/Signature.cpp
  IR/Sizes.cpp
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
  Transforms/MarkStart.cpp
  Transforms/OrientScores.cpp
  Transforms/ReassembleSoftmax.cpp
  Transforms/RemoveDeadChannels.cpp
  Transforms/Selection.cpp
  Transforms/SinkTransposes.cpp
  Transforms/SplitPools.cpp
  LINK PQNNDialect)
