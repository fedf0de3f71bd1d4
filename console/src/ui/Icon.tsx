const PATHS = {
  overview: "M3 12h4l3-8 4 16 3-8h4",
  boards: "M3 20v-8h6V5h6v10h6v5zM9 12v8M15 15v5",
  players: "M8 8a4 4 0 1 0 8 0 4 4 0 0 0-8 0M4.5 20.5a7.5 6 0 0 1 15 0",
  queues: "M12 3l9 4.5-9 4.5-9-4.5zM3 12l9 4.5 9-4.5M3 16.5l9 4.5 9-4.5",
  keys: "M4 15.5a4.5 4.5 0 1 0 9 0 4.5 4.5 0 0 0-9 0M11.8 12.2L20 4M16.5 7.5l3 3",
  history: "M4 12a8.5 8.5 0 1 0 2.5-6L4 8.5M4 4v4.5h4.5M12.5 8v4.5l3 2",
  search: "M4 11a7 7 0 1 0 14 0 7 7 0 0 0-14 0M16 16l4.5 4.5",
  plus: "M12 5v14M5 12h14",
  download: "M12 4v11M7.5 10.5L12 15l4.5-4.5M5 20h14",
  pause: "M9 5v14M15 5v14",
  play: "M7 5l12 7-12 7z",
  retry: "M20 12a8 8 0 1 1-2.5-5.8L20 8.5M20 4v4.5h-4.5",
  settings: "M4 7h9M17 7h3M4 17h3M11 17h9M15 4.5v5M9 14.5v5",
  more: "M4.5 12a.6.6 0 1 0 0-.01M11.4 12a.6.6 0 1 0 0-.01M18.3 12a.6.6 0 1 0 0-.01",
  check: "M5 12.5l4.5 4.5L19 7.5",
  warning: "M12 4l9.5 16h-19zM12 10v4.5M12 17.3v.1",
  lock: "M5 11h14v9.5H5zM8 11V7.5a4 4 0 0 1 8 0V11",
  theme:
    "M3.5 12a8.5 8.5 0 1 0 17 0 8.5 8.5 0 0 0-17 0M12 3.5v17M12 9l5-3.5M12 14.5l8-5.5M12 20l8-5.5",
  exit: "M10 4H5v16h5M10 12h10M16 8l4 4-4 4",
  close: "M6 6l12 12M18 6L6 18",
  left: "M14.5 6l-6 6 6 6",
  right: "M9.5 6l6 6-6 6",
};

export type IconName = keyof typeof PATHS;

export function Icon({ name }: { name: IconName }) {
  return (
    <svg className="icon" viewBox="0 0 24 24" aria-hidden="true">
      <path d={PATHS[name]} />
    </svg>
  );
}
