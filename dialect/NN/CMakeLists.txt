pq_tablegen(IR/NNOps.td IR/NNDialect.h.inc -gen-dialect-decls -dialect=nn)
pq_tablegen(IR/NNOps.td IR/NNDialect.cpp.inc -gen-dialect-defs -dialect=nn)
pq_tablegen(IR/NNOps.td IR/NNEnums.h.inc -gen-enum-decls)
pq_tablegen(IR/NNOps.td IR/NNEnums.cpp.inc -gen-enum-defs)
pq_tablegen(IR/NNOps.td IR/NNOps.h.inc -gen-op-decls)
pq_tablegen(IR/NNOps.td IR/NNOps.cpp.inc -gen-op-defs)

pq_add_library(PQNNDialect
  IR/Builders.cpp
  IR/Constants.cpp
  IR/NNDialect.cpp
  IR/Origin.cpp
  IR/Signature.cpp
  IR/Verifiers.cpp
  LINK PQPositDialect)
