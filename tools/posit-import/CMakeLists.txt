pq_add_program(posit-import posit-import.cpp LINK PQImporter)
