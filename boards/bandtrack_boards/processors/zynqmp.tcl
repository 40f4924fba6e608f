# A Zynq UltraScale+. DDR and the pins are set up at boot, so the board's own files are used only
# if they are installed.

set preset [use_board_files $board_files]
set processor [add_ip zynq_ultra_ps_e processor]
if {$preset} {
    apply_bd_automation -rule xilinx.com:bd_rule:zynq_ultra_ps_e \
        -config {apply_board_preset 1} $processor
}
# The settings call HPM0_FPD "M_AXI_GP0".
set_property -dict [list \
    CONFIG.PSU__USE__M_AXI_GP0 1 \
    CONFIG.PSU__USE__M_AXI_GP1 0 \
    CONFIG.PSU__USE__M_AXI_GP2 0 \
    CONFIG.PSU__FPGA_PL0_ENABLE 1 \
    CONFIG.PSU__CRL_APB__PL0_REF_CTRL__SRCSEL IOPLL \
    CONFIG.PSU__CRL_APB__PL0_REF_CTRL__FREQMHZ $source_mhz \
] $processor

set source_clock processor/pl_clk0
set source_reset processor/pl_resetn0
set control_port processor/M_AXI_HPM0_FPD
set control_clock processor/maxihpm0_fpd_aclk
# In the order of use. HP1 and HP2 share a port of the DDR controller.
set memory_ports {0 1 3 2}

# Turns a port on, and gives its interface, its clock and its segment of DDR.
proc use_memory_port {n} {
    set gp GP[expr {$n + 2}]
    set_property -dict [list \
        CONFIG.PSU__USE__S_AXI_$gp 1 \
        CONFIG.PSU__SAXI${gp}__DATA_WIDTH 128 \
    ] $::processor
    return [list processor/S_AXI_HP${n}_FPD processor/saxihp${n}_fpd_aclk \
        processor/SAXI$gp/HP${n}_DDR_LOW]
}

proc use_interrupt {} {
    set_property -dict {CONFIG.PSU__USE__IRQ0 1} $::processor
    return processor/pl_ps_irq0
}
