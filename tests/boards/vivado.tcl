# A stand-in for Vivado under tclsh. It prints each command that it knows, a word to a tab, and
# any other is an error. Variables of the environment choose how the "build" turns out.

proc record {args} { puts "CALL\t[join $args \t]" }
proc setting {name default} {
    expr {[info exists ::env($name)] ? $::env($name) : $default}
}
proc put_file {path text} {
    file mkdir [file dirname $path]
    set file [open $path w]
    puts $file $text
    close $file
}

namespace eval ipx {
    proc current_core {} { return core }
    proc get_bus_interfaces {name args} { lsearch -all -inline [setting INFERRED ""] $name }
}
foreach name {
    update_compile_order create_bd_design apply_bd_automation set_property connect_bd_net
    connect_bd_intf_net assign_bd_address validate_bd_design save_bd_design wait_on_run open_run
    report_timing_summary report_utilization close_project ipx::package_project
    ipx::associate_bus_interfaces ipx::create_xgui_files ipx::update_checksums ipx::check_integrity
    ipx::save_core
} {
    interp alias {} $name {} record $name
}
foreach name {get_bd_pins get_bd_intf_pins get_bd_addr_spaces get_bd_addr_segs get_files get_runs} {
    proc $name {path} { return $path }
}
proc current_project {} { return project }
proc current_fileset {} { return sources_1 }
proc version {args} { return 2024.1 }
proc make_wrapper {args} {
    put_file [file join $::project system_wrapper.v] ""
    return [file join $::project system_wrapper.v]
}
proc get_board_parts {args} { setting BOARD_FILES "" }
proc get_timing_paths {kind args} { return $kind }
proc get_ipdefs {_ pattern} {
    lmap version {3.10 3.9} { string map [list * $version] $pattern }
}
proc create_project {args} {
    record create_project {*}$args
    file delete -force [lindex $args 2]
    file mkdir [lindex $args 2]
}
# Vivado reads this argument as a list, which splits a bare path at its spaces.
proc add_files {paths} {
    foreach path $paths {
        if {![file exists $path]} { error "ERROR: no file $path" }
    }
}
proc create_bd_cell {args} {
    record create_bd_cell {*}$args
    return [lindex $args end]
}
proc get_property {name object} {
    switch $name {
        CONFIG.FREQ_HZ { setting TIMED_HZ [expr {$::clock_mhz * 999990}] }
        PROGRESS { setting PROGRESS 100% }
        SLACK { setting SLACK[string toupper [string map {- _} $object]] 0.25 }
        default { error "ERROR: no property $name" }
    }
}
proc launch_runs {args} {
    put_file [file join $::project bandtrack.runs impl_1 system_wrapper.bit] "bits [pid]"
    put_file [file join $::project bandtrack.gen sources_1 bd system hw_handoff system.hwh] "<hwh/>"
}

source [lindex $argv [lsearch $argv -source]+1]
