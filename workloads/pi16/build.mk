# pi16/elf/JOB-FAMILY[-UNIT].elf, where UNIT is the end of an extension's name.
PI16_UNITS_star = plain arx
PI16_UNITS_permutation = $(PI16_UNITS_star) function
PI16_UNITS_paper-mode = $(PI16_UNITS_permutation) processor
PI16_UNITS_cipher = $(PI16_UNITS_paper-mode)
PI16_LAYERS_permutation = permute
PI16_LAYERS_paper-mode = steps permute
PI16_LAYERS_cipher = steps permute
PI16_HEADERS = $(foreach unit,arx function processor,pi16/rv32/pi16-$(unit).h)

.INTERMEDIATE: $(PI16_HEADERS)
$(PI16_HEADERS): pi16/rv32/%.h: ../isa-specs/extensions/%.isa
	$(CORESWEEP) emit header --ext $* > $@

# $(call pi16,JOB,UNIT,NAME SUFFIX)
define pi16
PROGRAMS += pi16/elf/$1-rv32$3.elf pi16/elf/$1-pic24$3.elf
pi16/elf/$1-rv32$3.elf: private CFLAGS += $(TUNED) -DVARIANT_$2
pi16/elf/$1-rv32$3.elf: $(RUNTIME) $(foreach layer,$1 $(PI16_LAYERS_$1),pi16/rv32/$(layer).c) \
        pi16/rv32/pi16.h pi16/rv32/star.h $(PI16_HEADERS) pi16/build.mk
	$$(LINK)
pi16/elf/$1-pic24$3.elf: private SYMBOLS = VARIANT_$2=1
pi16/elf/$1-pic24$3.elf: private EXTENSIONS = $(if $3,--ext pi16$3)
pi16/elf/$1-pic24$3.elf: pi16/pic24/$1.s $(wildcard pi16/pic24/*.inc) runtime/pic24.inc pi16/build.mk
	$$(ASSEMBLE_PIC24)

endef

$(foreach job,star permutation paper-mode cipher,$(foreach unit,$(PI16_UNITS_$(job)),\
    $(eval $(call pi16,$(job),$(unit),$(filter-out -plain,-$(unit))))))
