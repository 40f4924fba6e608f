"""A register map as a C header, and as a table for the docs."""

from bandtrack_firmware.register_map import Field, RegisterMap


def c_header(layout: RegisterMap) -> str:
    """Byte offsets, and for each field its shift, its mask, and macros to get and put it."""
    prefix = layout.name.upper()
    lines = [
        f"/* The registers of {layout.name}. Generated: do not edit. Use 32-bit accesses. */",
        f"#ifndef {prefix}_REGISTERS_H",
        f"#define {prefix}_REGISTERS_H",
        "",
        "#include <stdint.h>",
    ]
    for register in layout.registers:
        name = f"{prefix}_{register.name.upper()}"
        lines += ["", f"/* {register.doc} ({register.access.value}) */"]
        lines.append(f"#define {name}_OFFSET 0x{layout.offsets[register.name]:04X}u")
        for field, shift in register.placed.values():
            if register.fields:
                lines.append(f"/* {field.doc} */")
            suffix = f"_{field.name.upper()}" if register.fields else ""
            lines += _field_macros(name + suffix, field, shift)
    for table in layout.tables:
        name = f"{prefix}_{table.name.upper()}"
        lines += ["", f"/* {table.doc} (write-only, one entry to a word) */"]
        lines.append(f"#define {name}_OFFSET 0x{layout.offsets[table.name]:04X}u")
        lines.append(f"#define {name}_DEPTH {table.depth}u")
        lines += _field_macros(name, table.entry, 0)
    return "\n".join([*lines, "", "#endif", ""])


def _field_macros(name: str, field: Field, shift: int) -> list[str]:
    get = f"(((uint32_t)(word) & {name}_MASK) >> {name}_SHIFT)"
    if field.signed:
        sign = f"0x{1 << field.width - 1:X}"
        get = f"((int32_t)((int64_t)({get} ^ {sign}u) - INT64_C({sign})))"
    return [
        f"#define {name}_SHIFT {shift}",
        f"#define {name}_MASK 0x{((1 << field.width) - 1) << shift:08X}u",
        f"#define {name}_GET(word) {get}",
        f"#define {name}_PUT(value) (((uint32_t)(value) << {name}_SHIFT) & {name}_MASK)",
    ]


def markdown_table(layout: RegisterMap) -> str:
    rows = [("Offset", "Name", "Bits", "Access", "Meaning"), ("---",) * 5]
    for register in layout.registers:
        offset = f"0x{layout.offsets[register.name]:04X}"
        for field, shift in register.placed.values():
            name = f"{register.name}.{field.name}" if register.fields else register.name
            rows.append(
                (offset, f"`{name}`", _bits(field, shift), register.access.value, field.doc)
            )
    for table in layout.tables:
        offset, name = f"0x{layout.offsets[table.name]:04X}", f"`{table.name}[{table.depth}]`"
        rows.append((offset, name, _bits(table.entry, 0), "write", table.doc))
    return "".join(f"| {' | '.join(row)} |\n" for row in rows)


def _bits(field: Field, shift: int) -> str:
    span = f"{shift + field.width - 1}:{shift}" if field.width > 1 else str(shift)
    return f"{span}, signed" if field.signed else span
