# Rebuilds the prebuilt programs. The same compiler gives the same bytes, in any folder.
CROSS ?= riscv64-unknown-elf-
MIPS_CROSS ?= mipsel-linux-gnu-
CORESWEEP ?= coresweep

# A program is built for the standard extensions in its name: rv32imc_zknh_zbkb for zknh-zbkb.elf.
ARCH = rv32imc$(subst $() ,,$(addprefix _,$(filter z%,$(subst -, ,$(basename $(@F))))))
RV32 = $(CROSS)gcc -march=$(ARCH) -mabi=ilp32 -mstrict-align
MIPS = $(MIPS_CROSS)gcc -march=mips1 -mfp32 -msoft-float -G0 -fno-pic -mno-abicalls -static
# A program with `mips` in its name is for MIPS I.
FOR_MIPS = $(findstring mips,$(@F))
COMPILE = $(if $(FOR_MIPS),$(MIPS),$(RV32)) $(CFLAGS)
CFLAGS = -std=gnu11 -O2 -Wall -Wextra -Werror \
         -ffreestanding -ffunction-sections -Iruntime -DBARE
TUNED = -DTUNED -fsched-pressure
LDFLAGS = -nostdlib -T runtime/bare.ld -Wl,-Ttext=$(if $(FOR_MIPS),0x400000,0x80000000) \
          -Wl,--gc-sections,--nmagic,--strip-debug,--build-id=none
RUNTIME_SOURCES = runtime/start.S runtime/bare.ld $(wildcard runtime/*.h) Makefile
RUNTIME = $(RUNTIME_SOURCES) runtime/bare.o
MIPS_RUNTIME = $(RUNTIME_SOURCES) runtime/bare-mips.o

LINK = $(COMPILE) $(LDFLAGS) $(filter %.S %.c %.o,$^) -o $@ && chmod a-x $@
# The first prerequisite is the source, and SYMBOLS its constants.
ASSEMBLE_PIC24 = $(CORESWEEP) asm $< --core pic24 $(EXTENSIONS) $(SYMBOLS:%=--defsym %) -o $@

.PHONY: all clean
.INTERMEDIATE: runtime/bare.o runtime/bare-mips.o
all:

# Compiled apart: link-time optimisation drops these before it generates the calls to them.
runtime/bare.o runtime/bare-mips.o: runtime/bare.c
	$(COMPILE) -c $< -o $@

include aes/build.mk ascon/build.mk compare/build.mk pi16/build.mk sha-256/build.mk sha3/build.mk

all: $(PROGRAMS)

clean:
	rm -f $(PROGRAMS)
