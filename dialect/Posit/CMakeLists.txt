pq_tablegen(IR/PositOps.td IR/PositDialect.h.inc -gen-dialect-decls -dialect=posit)
pq_tablegen(IR/PositOps.td IR/PositDialect.cpp.inc -gen-dialect-defs -dialect=posit)
pq_tablegen(IR/PositTypes.td IR/PositTypes.h.inc -gen-typedef-decls -typedefs-dialect=posit)
pq_tablegen(IR/PositTypes.td IR/PositTypes.cpp.inc -gen-typedef-defs -typedefs-dialect=posit)
pq_tablegen(IR/PositTypes.td IR/PositAttrs.h.inc -gen-attrdef-decls -attrdefs-dialect=posit)
pq_tablegen(IR/PositTypes.td IR/PositAttrs.cpp.inc -gen-attrdef-defs -attrdefs-dialect=posit)
pq_tablegen(IR/PositTypes.td IR/PositEnums.h.inc -gen-enum-decls)
pq_tablegen(IR/PositTypes.td IR/PositEnums.cpp.inc -gen-enum-defs)
pq_tablegen(IR/PositOps.td IR/PositOps.h.inc -gen-op-decls)
pq_tablegen(IR/PositOps.td IR/PositOps.cpp.inc -gen-op-defs)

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
  Transforms/LowerToFloat.cpp
  Transforms/LowerToLibrary.cpp
  Transforms/LowerToLibraryCalls.cpp
  Transforms/Pipelines.cpp
  Transforms/PushConversions.cpp
  Transforms/Retype.cpp
  LINK PQPositDialect)
