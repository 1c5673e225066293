import type { ArmName } from '../../src/lib/protocol/run.js';
import type { ByArm } from '../store/run-store.js';

export function armEntries<T>(arms: ByArm<T>): [ArmName, T][] {
  return Object.entries(arms) as [ArmName, T][];
}

export function mapArms<T, U>(arms: ByArm<T>, convert: (value: T, arm: ArmName) => U): ByArm<U> {
  return Object.fromEntries(armEntries(arms).map(([arm, value]) => [arm, convert(value, arm)]));
}
