/* Four mebibytes each of code and of data, at addresses that the command line gives. */
SECTIONS
{
    .text flash_origin : { KEEP(*(.start)) *(.text*) }
    .rodata : { *(.rodata* .srodata*) }
    . = ram_origin;
    .data : { *(.data* .sdata*) }
    .bss : { *(.bss* .sbss* COMMON) }
    stack_top = ram_origin + 4M;
    /DISCARD/ : { *(.ARM.exidx* .ARM.extab* .eh_frame*) }
}
