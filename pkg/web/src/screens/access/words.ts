import { byteSize, count } from "../../ui/format";

const NAMED_MACHINES = 3;

/** Takes the Machines' names, or nothing for all of them. */
export function describeScope(names: string[] | null | undefined): string {
  if (!names) return "all Machines";
  if (names.length === 0) return "no Machine";
  return names.length > NAMED_MACHINES ? count(names.length, "Machine") : names.join(", ");
}

/** In its two largest units, such as 1 h 5 min. */
export function describeDuration(seconds: number): string {
  const whole = Math.round(seconds);
  const parts = [
    [Math.floor(whole / 86_400), "d"],
    [Math.floor(whole / 3_600) % 24, "h"],
    [Math.floor(whole / 60) % 60, "min"],
    [whole % 60, "s"],
  ] as const;
  const first = parts.findIndex(([amount]) => amount > 0);
  const told = first < 0 ? parts.slice(-1) : parts.slice(first, first + 2).filter(([amount]) => amount > 0);
  return told.map((part) => part.join(" ")).join(" ");
}

export function describeTraffic(bytesIn: number, bytesOut: number): string {
  return `${byteSize(bytesIn)} in, ${byteSize(bytesOut)} out`;
}

// One formatter each, since making one is slow enough to show in a long list.
const DATE = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });
const MOMENT = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "medium" });

export function describeDate(time: string): string {
  return DATE.format(new Date(time));
}

export function describeMoment(time: string): string {
  return MOMENT.format(new Date(time));
}
