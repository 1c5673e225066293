<script lang="ts"></script>

<span>
  <svg viewBox="0 0 24 24" aria-hidden="true">
    <path d="M2.5 14H8V4.5h8" stroke="var(--control)" />
    <path d="M8 19.5h5.5V10h8" stroke="var(--variant)" />
  </svg>
  Lockstep
</span>

<style>
  span {
    display: inline-flex;
    align-items: center;
    gap: 7px;
    font-size: var(--text-lg);
    font-weight: 650;
    letter-spacing: -0.02em;
  }
  svg {
    width: 20px;
    height: 20px;
    fill: none;
    stroke-width: 3.2;
    stroke-linecap: round;
    stroke-linejoin: round;
  }
</style>
