COMPARE = $(patsubst %,compare/elf/%.elf,early-exit constant-time)
PROGRAMS += $(COMPARE) compare/elf/early-exit-mips.elf

compare/elf/%.elf: private CFLAGS += -DEARLY_EXIT=$(if $(findstring early-exit,$@),1,0)
$(COMPARE): $(RUNTIME) compare/compare.c compare/build.mk
	$(LINK)

compare/elf/early-exit-mips.elf: $(MIPS_RUNTIME) compare/compare.c compare/build.mk
	$(LINK)
