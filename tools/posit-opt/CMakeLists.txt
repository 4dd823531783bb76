pq_add_program(posit-opt posit-opt.cpp LINK PQCodegen PQNNTransforms PQPositTransforms PQQuantizer)
