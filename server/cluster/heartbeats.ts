const HEARTBEAT_MS = 1000;
/** Silence is counted in this node's own beats, so that a node that was frozen does not take the others for dead. */
const SILENT_BEATS = 5;

export interface Heartbeat {
  /** How often the sender may have failed to publish. */
  gaps: number;
  /** `hello` asks the others for a beat at once. */
  says?: 'hello' | 'goodbye';
}

export interface HeartbeatsDeps {
  nodeId: string;
  send(beat: Heartbeat): void;
  onDeparture(nodeId: string): void;
  onMissed(): void;
  /** This node has stopped hearing its own beats. */
  onDeaf(): void;
}

/** Knows which other nodes are alive, and when one of them may have failed to say something. */
export class Heartbeats {
  readonly #deps: HeartbeatsDeps;
  readonly #others = new Map<string, { silent: number; gaps: number | null }>();
  readonly #timer = setInterval(() => this.#beat(), HEARTBEAT_MS).unref();
  #gaps = 0;
  #silent = 0;

  constructor(deps: HeartbeatsDeps) {
    this.#deps = deps;
  }

  get nodes(): string[] {
    return [...this.#others.keys()];
  }

  greet(): void {
    this.#silent = 0;
    this.#deps.send({ gaps: this.#gaps, says: 'hello' });
  }

  countGap(): void {
    this.#gaps++;
  }

  hear({ gaps, says }: Heartbeat, from: string): void {
    if (from === this.#deps.nodeId) return void (this.#silent = 0);
    const known = this.#others.get(from);
    if (says === 'goodbye') this.#depart(from);
    else this.#others.set(from, { silent: 0, gaps });
    if (says === 'hello') this.#deps.send({ gaps: this.#gaps });
    // Only a node that has just started has certainly said nothing yet.
    if (known ? known.gaps !== gaps : says !== 'hello' || gaps > 0) this.#deps.onMissed();
  }

  /** A node that was given up can send a message and die before its next beat. It must then depart again. */
  hearMessage(from: string): void {
    if (!this.#others.has(from)) this.#others.set(from, { silent: 0, gaps: null });
  }

  close(): void {
    clearInterval(this.#timer);
    this.#deps.send({ gaps: this.#gaps, says: 'goodbye' });
  }

  #beat(): void {
    this.#deps.send({ gaps: this.#gaps });
    if (++this.#silent > SILENT_BEATS) {
      this.#silent = 0;
      this.#deps.onDeaf();
    }
    const gone = [...this.#others].filter(([, node]) => ++node.silent > SILENT_BEATS);
    for (const [nodeId] of gone) this.#depart(nodeId);
    // A node can die between a commit and its announcement.
    if (gone.length > 0) this.#deps.onMissed();
  }

  #depart(nodeId: string): void {
    this.#others.delete(nodeId);
    this.#deps.onDeparture(nodeId);
  }
}
