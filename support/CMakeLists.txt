pq_add_library(PQSupport Spelling.cpp WriteFile.cpp)
