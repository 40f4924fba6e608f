# A Zynq-7000. DDR and the pins are set up at boot, so the board's own files are used only if
# they are installed.

set preset [use_board_files $board_files]
set processor [add_ip processing_system7 processor]
apply_bd_automation -rule xilinx.com:bd_rule:processing_system7 \
    -config [list make_external {FIXED_IO, DDR} apply_board_preset $preset] $processor
set_property -dict [list \
    CONFIG.PCW_USE_M_AXI_GP0 1 \
    CONFIG.PCW_FPGA0_PERIPHERAL_FREQMHZ $source_mhz \
] $processor

set source_clock processor/FCLK_CLK0
set source_reset processor/FCLK_RESET0_N
set control_port processor/M_AXI_GP0
set control_clock processor/M_AXI_GP0_ACLK
# In the order of use. HP0 and HP1 share a port of the DDR controller, as do HP2 and HP3.
set memory_ports {0 2 3 1}

# Turns a port on, and gives its interface, its clock and its segment of DDR.
proc use_memory_port {n} {
    set_property -dict [list \
        CONFIG.PCW_USE_S_AXI_HP$n 1 \
        CONFIG.PCW_S_AXI_HP${n}_DATA_WIDTH 64 \
    ] $::processor
    set port processor/S_AXI_HP$n
    return [list $port ${port}_ACLK $port/HP${n}_DDR_LOWOCM]
}

proc use_interrupt {} {
    set_property -dict {CONFIG.PCW_USE_FABRIC_INTERRUPT 1 CONFIG.PCW_IRQ_F2P_INTR 1} $::processor
    return processor/IRQ_F2P
}
