#pragma once

// These exports must jump to their target and leave the caller's return address in place. C++ does
// not guarantee a tail call, so they are written in assembly.

#define GPUDOCTOR_FUNCTION(name, body)                                                    \
  asm(".pushsection .text\n.globl " name "\n.type " name ", %function\n.p2align 4\n" name \
      ":\n.cfi_startproc\n" body ".cfi_endproc\n.size " name ", . - " name "\n.popsection\n");

#if defined(__x86_64__)

/// Exports `name` as a jump through a pointer.
#define GPUDOCTOR_EXPORT(name, pointer) \
  GPUDOCTOR_FUNCTION(name, "endbr64\njmp *" pointer "(%rip)\n")

/// Exports `name`, which gives its two arguments to `chooser` and jumps to the function it returns.
#define GPUDOCTOR_EXPORT_ROUTED(name, chooser)                                                   \
  GPUDOCTOR_FUNCTION(                                                                            \
      name,                                                                                      \
      "endbr64\nsub $24, %rsp\n.cfi_adjust_cfa_offset 24\nmov %rdi, (%rsp)\nmov %rsi, 8(%rsp)\n" \
      "call " chooser                                                                            \
      "\nmov (%rsp), %rdi\nmov 8(%rsp), %rsi\nadd $24, %rsp\n.cfi_adjust_cfa_offset -24\njmp "   \
      "*%rax\n")

#elif defined(__aarch64__)

#define GPUDOCTOR_EXPORT(name, pointer) \
  GPUDOCTOR_FUNCTION(                   \
      name, "hint 34\nadrp x16, " pointer "\nldr x16, [x16, :lo12:" pointer "]\nbr x16\n")

#define GPUDOCTOR_EXPORT_ROUTED(name, chooser)                                                    \
  GPUDOCTOR_FUNCTION(name,                                                                        \
                     "hint 34\nstp x29, x30, [sp, -32]!\n.cfi_adjust_cfa_offset 32\n.cfi_offset " \
                     "30, -24\nstp x0, x1, [sp, 16]\n"                                            \
                     "bl " chooser                                                                \
                     "\nmov x16, x0\nldp x0, x1, [sp, 16]\nldp x29, x30, [sp], "                  \
                     "32\n.cfi_adjust_cfa_offset -32\n.cfi_restore 30\nbr x16\n")

#else
#error "CUDA runs on x86-64 and AArch64"
#endif
