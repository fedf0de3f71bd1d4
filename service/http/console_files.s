/* Embeds the console's bundle. Each file becomes a C string, which console_pages.cc declares. */
.macro embed name, file
  .globl \name
\name:
  .incbin "\file"
  .byte 0
.endm

.section .rodata
embed rung_console_html, "index.html"
embed rung_console_js, "console.js"
embed rung_console_css, "console.css"
embed rung_console_icon, "icon.svg"

.section .note.GNU-stack, "", %progbits
