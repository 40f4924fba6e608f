# A Zynq-7000. DDR and the pins are set up at boot, so the board's own files are used only if
# they are installed.

set preset [use_board_files $board_files]
set processor [add_ip processing_system7 processor]
apply_bd_automation -rule xilinx.com:bd_rule:processing_system7 \
    -config [list make_external {FIXED_IO, DDR} apply_board_preset $preset] $processor
set_property -dict [list \
    CONFIG.PCW_USE_M_AXI_GP0 1 \
    CONFIG.PCW_USE_S_AXI_HP0 1 \
    CONFIG.PCW_S_AXI_HP0_DATA_WIDTH 64 \
    CONFIG.PCW_FPGA0_PERIPHERAL_FREQMHZ $source_mhz \
] $processor

set source_clock processor/FCLK_CLK0
set source_reset processor/FCLK_RESET0_N
set control_port processor/M_AXI_GP0
set memory_port processor/S_AXI_HP0
set port_clocks {processor/M_AXI_GP0_ACLK processor/S_AXI_HP0_ACLK}
set memory_segment processor/S_AXI_HP0/HP0_DDR_LOWOCM
