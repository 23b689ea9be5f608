"""Compile, link and upload with the system's AVR tools, with the options that Arduino uses."""

import subprocess

from SCons.Script import AlwaysBuild, Default, DefaultEnvironment

UPLOAD_SECONDS = 180

env = DefaultEnvironment()
board = env.BoardConfig()
for_chip = ["-mmcu=$BOARD_MCU", "-Os", "-flto"]

env.Replace(
    AR="avr-gcc-ar",
    AS="avr-as",
    CC="avr-gcc",
    CXX="avr-g++",
    RANLIB="avr-gcc-ranlib",
    ARFLAGS=["rc"],
    PROGNAME="firmware",
    PROGSUFFIX=".elf",
)
env.Append(
    ASPPFLAGS=["-mmcu=$BOARD_MCU", "-x", "assembler-with-cpp"],
    CCFLAGS=[*for_chip, "-Wall", "-ffunction-sections", "-fdata-sections"],
    CFLAGS=["-std=gnu11", "-fno-fat-lto-objects"],
    CXXFLAGS=["-std=gnu++11", "-fno-exceptions", "-fno-threadsafe-statics", "-fpermissive"],
    LINKFLAGS=[*for_chip, "-fuse-linker-plugin", "-Wl,--gc-sections"],
    LIBS=["m"],
)

image = env.Command(
    "$BUILD_DIR/firmware.hex",
    env.BuildProgram(),
    env.VerboseAction("avr-objcopy -O ihex -R .eeprom $SOURCE $TARGET", "Building $TARGET"),
)


def upload(target, source, env):
    port = env["UPLOAD_PORT"]
    if board.get("upload.protocol") == "avr109":  # this bootloader is a USB device of its own
        from platformio.public import list_serial_ports

        before = list_serial_ports()
        env.TouchSerialPort(port, 1200)
        port = env.WaitForNewSerialPort(before)
    options = {
        "-p": board.get("build.mcu"),
        "-c": board.get("upload.protocol"),
        "-b": board.get("upload.speed"),
        "-P": port,
        "-U": f"flash:w:{source[0]}:i",
    }
    # If a board falls silent halfway, avrdude goes on trying for hours.
    command = ["avrdude", "-D", *(f"{flag}{value}" for flag, value in options.items())]
    return subprocess.call(command, timeout=UPLOAD_SECONDS)


AlwaysBuild(env.Alias("upload", image, env.VerboseAction(upload, "Uploading $SOURCE")))
Default(image)
