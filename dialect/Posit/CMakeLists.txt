pq_tablegen_classes(IR/PositOps.td IR/PositDialect dialect -dialect=posit)
pq_tablegen_classes(IR/PositTypes.td IR/PositTypes typedef -typedefs-dialect=posit)
pq_tablegen_classes(IR/PositTypes.td IR/PositAttrs attrdef -attrdefs-dialect=posit)
pq_tablegen_classes(IR/PositTypes.td IR/PositEnums enum)
pq_tablegen_classes(IR/PositOps.td IR/PositOps op)

pq_add_library(PQPositDialect
  IR/Folding.cpp
  IR/PositDialect.cpp
  IR/PositOps.cpp
  LINK PQRuntime)

pq_tablegen(Transforms/Passes.td Transforms/Passes.h.inc -gen-pass-decls -name Posit)

pq_add_library(PQPositTransforms
  Codecs/Codec.cpp
  Codecs/Lanes.cpp
  Codecs/RoundToOdd.cpp
  Codecs/WindowCodec.cpp
  Transforms/LowerToFloat.cpp
  Transforms/LowerToLibrary.cpp
  Transforms/LowerToLibraryCalls.cpp
  Transforms/Pipelines.cpp
  Transforms/PushConversions.cpp
  Transforms/Retype.cpp
  LINK PQPositDialect)
