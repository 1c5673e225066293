import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { build, ROOT } from './setup.js';

// npm runs this before packing and when installing from git, but also after an install without the build tools.
if (existsSync(join(ROOT, 'node_modules/vite'))) build();
