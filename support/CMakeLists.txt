if(CMAKE_SYSTEM_NAME STREQUAL "Linux")
  set(PQ_HOST Linux CACHE STRING "The host layer: Linux or Posix")
else()
  set(PQ_HOST Posix CACHE STRING "The host layer: Linux or Posix")
endif()

pq_add_library(PQSupport
  Host/Host.cpp
  Host/${PQ_HOST}.cpp
  Parallel.cpp
  Spelling.cpp
  WriteFile.cpp)
