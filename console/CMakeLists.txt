# Bundles the console into the four files that rungd embeds. It takes React from Debian, not npm.
find_program(RUNG_ESBUILD esbuild HINTS /usr/bin REQUIRED)
find_program(RUNG_PYTHON python3 HINTS /usr/bin REQUIRED)
find_path(RUNG_NODE_PATH react-dom/package.json PATHS /usr/share/nodejs REQUIRED)

set(out ${CMAKE_BINARY_DIR}/console)
set(python ${PROJECT_SOURCE_DIR}/clients/python)
file(GLOB api_inputs CONFIGURE_DEPENDS
  generate_api.py ${python}/codegen/*.py ${PROJECT_SOURCE_DIR}/proto/rung/v1/*.proto)
add_custom_command(
  OUTPUT ${out}/api.ts
  COMMAND ${CMAKE_COMMAND} -E env PYTHONPATH=${python}
    ${RUNG_PYTHON} -B ${CMAKE_CURRENT_SOURCE_DIR}/generate_api.py ${out}/api.ts
  DEPENDS ${api_inputs}
  VERBATIM)

set(bundle ${out}/index.html ${out}/console.js ${out}/console.css ${out}/icon.svg)
file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/* static/*)
add_custom_command(
  OUTPUT ${bundle}
  COMMAND ${CMAKE_COMMAND} -E env NODE_PATH=${RUNG_NODE_PATH}
    ${RUNG_ESBUILD} src/main.tsx --bundle --minify --target=es2022 --jsx=automatic
    --alias:rung-api=${out}/api.ts --log-level=warning --outfile=${out}/console.js
  COMMAND ${CMAKE_COMMAND} -E copy static/index.html static/icon.svg ${out}
  WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
  DEPENDS ${sources} ${out}/api.ts
  VERBATIM)
add_custom_target(console_bundle DEPENDS ${bundle})
