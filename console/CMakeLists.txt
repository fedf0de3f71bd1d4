# Bundles the console into the four files that rungd embeds. It takes React from Debian, not npm.
find_program(RUNG_ESBUILD esbuild HINTS /usr/bin REQUIRED)
find_path(RUNG_NODE_PATH react-dom/package.json PATHS /usr/share/nodejs REQUIRED)

set(out ${CMAKE_BINARY_DIR}/console)
file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/* static/*)
add_custom_command(
  OUTPUT ${out}/index.html ${out}/console.js ${out}/console.css ${out}/icon.svg
  COMMAND ${CMAKE_COMMAND} -E env NODE_PATH=${RUNG_NODE_PATH}
    ${RUNG_ESBUILD} src/main.tsx --bundle --minify --target=es2022 --jsx=automatic
    --log-level=warning --outfile=${out}/console.js
  COMMAND ${CMAKE_COMMAND} -E copy static/index.html static/icon.svg ${out}
  WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}
  DEPENDS ${sources}
  VERBATIM)
add_custom_target(console_bundle
  DEPENDS ${out}/index.html ${out}/console.js ${out}/console.css ${out}/icon.svg)
