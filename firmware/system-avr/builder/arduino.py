"""Build the Arduino core that is installed on the system."""

from pathlib import Path

from SCons.Script import DefaultEnvironment

env = DefaultEnvironment()
board = env.BoardConfig()
arduino = Path(board.get("build.arduino_dir"))
sources = str(arduino / "cores" / "arduino")

env.Append(
    CPPDEFINES=[
        ("F_CPU", "$BOARD_F_CPU"),
        ("ARDUINO", 10808),
        "ARDUINO_ARCH_AVR",
        ("DECIMAL_DIG", "__DECIMAL_DIG__"),  # avr-gcc 5 hides it from C++, and the core needs it
    ],
    CPPPATH=[sources, str(arduino / "variants" / board.get("build.variant"))],
    LIBSOURCE_DIRS=[str(arduino / "libraries")],
)

core = env.Clone()
core.Append(CCFLAGS=["-w"])  # its warnings are not the sketch's
# The core reads none of the firmware's own macros, and without them more builds share its objects.
core.Replace(CPPDEFINES=[each for each in env["CPPDEFINES"] if "LUFE_" not in str(each)])
core.CacheDir(board.get("build.cache_dir"))
env.Prepend(LIBS=[core.BuildLibrary("$BUILD_DIR/FrameworkArduino", sources)])
