pq_add_program(posit-quantize posit-quantize.cpp LINK PQDriver)
