const PATHS = {
  alert: "M8 5v3.5M8 11v.01M14.5 8a6.5 6.5 0 1 1-13 0 6.5 6.5 0 0 1 13 0z",
  arrow: "M8 13V3M3.5 7.5L8 3l4.5 4.5",
  bell: "M4 7a4 4 0 0 1 8 0c0 3 1.5 4.5 1.5 4.5h-11S4 10 4 7zM7 13.8h2",
  check: "M3 8.5l3.2 3.2L13 4.7",
  chevron: "M6 3.5L10.5 8 6 12.5",
  close: "M4 4l8 8M12 4l-8 8",
  compose: "M2.5 13.5l.7-3.2L11 2.5 13.5 5l-7.8 7.8zM9.3 4.2l2.5 2.5",
  copy: "M5.5 5.5h8v8h-8zM2.5 10.5v-8h8",
  down: "M3.5 6L8 10.5 12.5 6",
  enter: "M13 3.5v6H3M6 6.5l-3 3 3 3",
  download: "M8 2.5v8M4.5 7L8 10.5 11.5 7M3 13.5h10",
  eye: "M1.5 8S4 3.5 8 3.5 14.5 8 14.5 8 12 12.5 8 12.5 1.5 8 1.5 8zM10 8a2 2 0 1 1-4 0 2 2 0 0 1 4 0z",
  fit: "M2.5 6V2.5H6M10 2.5h3.5V6M13.5 10v3.5H10M6 13.5H2.5V10",
  key: "M8 10.5a3 3 0 1 1-6 0 3 3 0 0 1 6 0zM7.2 8.3L13.5 2M11.5 4l2 2M9.5 6l1.5 1.5",
  keyboard: "M1.5 4h13v8.5h-13zM4.3 6.8h.01M6.8 6.8h.01M9.2 6.8h.01M11.7 6.8h.01M5 10h6",
  machine: "M2 2.5h12V7H2zM2 9h12v4.5H2zM4.5 4.75h.01M4.5 11.25h.01",
  minus: "M3 8h10",
  more: "M3.5 8a.5.5 0 1 1 0-.01M8.5 8a.5.5 0 1 1 0-.01M13.5 8a.5.5 0 1 1 0-.01",
  nodes: "M6 2h4v4H6zM1.5 10h4v4h-4zM10.5 10h4v4h-4zM8 6v2M3.5 10V8h9v2",
  paste: "M5.5 3.5H3V14h10V3.5h-2.5M5.5 2h5v3h-5z",
  phone: "M4.5 1.5h7v13h-7zM7.3 12.3h1.4",
  plus: "M8 3v10M3 8h10",
  prompt: "M3 4.5L6.5 8 3 11.5M8.5 11.5H13",
  release: "M4 7.5h8v6H4zM5.5 7.5V5a2.5 2.5 0 0 1 4.8-1",
  search: "M11.5 7a4.5 4.5 0 1 1-9 0 4.5 4.5 0 0 1 9 0zM10.3 10.3l3.2 3.2",
  settings:
    "M2.5 5h5M11.5 5h2M2.5 11h2M8.5 11h5M11.5 5a2 2 0 1 1-4 0 2 2 0 0 1 4 0zM8.5 11a2 2 0 1 1-4 0 2 2 0 0 1 4 0z",
  splitDown: "M2 3h12v10H2zM2 8h12",
  splitRight: "M2 3h12v10H2zM8 3v10",
  top: "M3.5 3h9M8 13.5V6M4.5 9.5L8 6l3.5 3.5",
  up: "M3.5 10L8 5.5l4.5 4.5",
  upload: "M8 10.5v-8M4.5 6L8 2.5 11.5 6M3 13.5h10",
  window: "M2 3h12v10H2zM2 6h12",
  zoom: "M9.5 2.5h4v4M13.5 2.5l-4 4M6.5 13.5h-4v-4M2.5 13.5l4-4",
  signOut: "M6 2.5H2.5v11H6M10.5 5l3 3-3 3M13.5 8H6",
};

export type IconName = keyof typeof PATHS;

export function Icon({ name }: { name: IconName }) {
  return (
    <svg class="icon" viewBox="0 0 16 16" aria-hidden="true">
      <path d={PATHS[name]} />
    </svg>
  );
}

export function Spinner() {
  return <span class="spinner" aria-hidden="true" />;
}

/** The mark is drawn once, in favicon.svg. */
export function Owl() {
  return <img class="owl" alt="" src={document.querySelector<HTMLLinkElement>("link[rel=icon]")?.href} />;
}
