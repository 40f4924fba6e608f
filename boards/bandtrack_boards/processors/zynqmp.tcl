# A Zynq UltraScale+. DDR and the pins are set up at boot, so the board's own files are used only
# if they are installed.

set preset [use_board_files $board_files]
set processor [add_ip zynq_ultra_ps_e processor]
if {$preset} {
    apply_bd_automation -rule xilinx.com:bd_rule:zynq_ultra_ps_e \
        -config {apply_board_preset 1} $processor
}
# The settings call HPM0_FPD "M_AXI_GP0", and HP0_FPD "S_AXI_GP2".
set_property -dict [list \
    CONFIG.PSU__USE__M_AXI_GP0 1 \
    CONFIG.PSU__USE__M_AXI_GP1 0 \
    CONFIG.PSU__USE__M_AXI_GP2 0 \
    CONFIG.PSU__USE__S_AXI_GP2 1 \
    CONFIG.PSU__SAXIGP2__DATA_WIDTH 128 \
    CONFIG.PSU__FPGA_PL0_ENABLE 1 \
    CONFIG.PSU__CRL_APB__PL0_REF_CTRL__SRCSEL IOPLL \
    CONFIG.PSU__CRL_APB__PL0_REF_CTRL__FREQMHZ $source_mhz \
] $processor

set source_clock processor/pl_clk0
set source_reset processor/pl_resetn0
set control_port processor/M_AXI_HPM0_FPD
set memory_port processor/S_AXI_HP0_FPD
set port_clocks {processor/maxihpm0_fpd_aclk processor/saxihp0_fpd_aclk}
set memory_segment processor/SAXIGP2/HP0_DDR_LOW
