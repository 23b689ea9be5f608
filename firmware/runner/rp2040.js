// Runs a runner's ELF file in rp2040js, and serves the semihosting calls that semihosting.h and
// port_arm.h make. Usage: node rp2040.js RP2040JS_FOLDER PROGRAM
const fs = require("fs");
const { RP2040 } = require(process.argv[2]);

const FLASH = 0x10000000, RAM = 0x20000000, LOADABLE = 1;
const [OPEN, WRITE, READ, CLOCK, EXIT] = [0x01, 0x05, 0x06, 0x10, 0x18];
const MODE_READ_BINARY = 1, EXIT_NORMAL = 0x20026;

const chip = new RP2040(), core = chip.core;

// As much RAM as bare.ld lays out, so that a model too big for the chip still gets its figures.
chip.sram = new Uint8Array(4 << 20);
chip.sramView = new DataView(chip.sram.buffer);

// The emulator only warns of a wild address or an unknown instruction, where the chip would fault.
chip.logger.warn = chip.logger.error = (part, message) => {
  console.error(`error: ${message}`);
  process.exit(1);
};

const memory = (address, size) =>
  (address < RAM ? chip.flash.subarray(address - FLASH) : chip.sram.subarray(address - RAM))
    .subarray(0, size);

function load(elf) {
  const first = elf.readUInt32LE(28), entrySize = elf.readUInt16LE(42);
  for (let i = 0; i < elf.readUInt16LE(44); i++) {
    const [type, offset, address, , size] = [0, 4, 8, 12, 16].map((field) =>
      elf.readUInt32LE(first + i * entrySize + field));
    if (type === LOADABLE) memory(address, size).set(elf.subarray(offset, offset + size));
  }
}

function serve(operation, argument) {
  if (operation === CLOCK) return core.cycles;
  if (operation === EXIT) process.exit(argument === EXIT_NORMAL ? 0 : 1);
  const [a, b, c] = [0, 4, 8].map((field) => chip.readUint32(argument + field));
  if (operation === OPEN) {
    return fs.openSync(Buffer.from(memory(a, c)), b === MODE_READ_BINARY ? "r" : "w");
  }
  const transfer = { [READ]: fs.readSync, [WRITE]: fs.writeSync }[operation];
  return c - transfer(a, memory(b, c), 0, c);
}

load(fs.readFileSync(process.argv[3]));
chip.onBreak = () => (core.registers[0] = serve(core.registers[0], core.registers[1]));
core.VTOR = FLASH;
core.reset();
for (;;) core.executeInstruction();
