pq_add_unit_tests(CheckPositTests DetectionTest.cpp LINK PQCheck)
