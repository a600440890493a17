// Loaded into the product with --import: from its first socket on, the process has no file to spare.
import { subscribe } from 'node:diagnostics_channel';
import { openSync } from 'node:fs';

subscribe('net.client.socket', () => {
  try {
    for (;;) openSync('/dev/null', 'r');
  } catch {
    // That was the last one.
  }
});
