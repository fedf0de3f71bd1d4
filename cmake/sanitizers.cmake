# Builds everything with -fsanitize=${RUNG_SANITIZE}. Debian's libraries stay uninstrumented.

add_compile_options(-fsanitize=${RUNG_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
add_link_options(-fsanitize=${RUNG_SANITIZE})

if(RUNG_SANITIZE MATCHES "thread")
  # Protobuf's headers would give map fields another layout than the library has. The standard
  # library must still know, or it counts shared_ptr references in a way that looks like a race.
  add_compile_options(-U__SANITIZE_THREAD__ -D_GLIBCXX_TSAN=1)
  # Asio has fences, which TSan does not model. Its handlers also pass through a mutex.
  add_compile_options($<$<CXX_COMPILER_ID:GNU>:-Wno-tsan>)
endif()
