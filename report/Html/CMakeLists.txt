find_file(PQ_CHART_JS chart.min.js NO_DEFAULT_PATH DOC "Chart.js 3"
  PATHS /usr/share/javascript/chart.js ${PROJECT_SOURCE_DIR}/node_modules/chart.js/dist)

set(page_files
  page.html build.html sweep.html page.css Chart.js.LICENSE
  accuracy.js build.js charts.js memory.js sweep.js tables.js tensors.js text.js)
list(TRANSFORM page_files PREPEND ${CMAKE_CURRENT_SOURCE_DIR}/Page/)
if(PQ_CHART_JS)
  list(APPEND page_files ${PQ_CHART_JS})
else()
  message(WARNING "Reports will have no charts; for them, run: npm install chart.js@3")
endif()

pq_embed(PageFiles.cpp report/Html/PageFiles.h pq::getPageFile ${page_files})

pq_add_library(PQHtml
  Magnitudes.cpp
  Page.cpp
  ${CMAKE_CURRENT_BINARY_DIR}/PageFiles.cpp
  LINK PQReport)
