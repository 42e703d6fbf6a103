// Numbers and times as words, in the browser's time zone.

const clock = new Intl.DateTimeFormat(undefined, { timeStyle: "short" });
const calendar = new Intl.DateTimeFormat(undefined, { dateStyle: "medium", timeStyle: "short" });

export const count = (number, one, many = `${one}s`) => `${number.toLocaleString()} ${number === 1 ? one : many}`;

export const percent = (share) => (share == null ? "–" : `${Number((100 * share).toFixed(1))}%`);

export function moment(text) {
  const date = new Date(text);
  return date.toDateString() === new Date().toDateString() ? `Today, ${clock.format(date)}` : calendar.format(date);
}

export function duration(from, until) {
  const seconds = Math.max(1, Math.round((new Date(until) - new Date(from)) / 1000));
  if (seconds < 90) return `${seconds} s`;
  return seconds < 5400 ? `${Math.round(seconds / 60)} min` : `${(seconds / 3600).toFixed(1)} h`;
}

export const timeZone = () => clock.resolvedOptions().timeZone;

export const timeOfDay = (text) => clock.format(new Date(text));

/** A local time as an input of the type datetime-local has it. */
export const minuteOf = (date) => new Date(date - 60_000 * date.getTimezoneOffset()).toISOString().slice(0, 16);

/** A local day as an input of the type date has it. */
export const dayOf = (date) => minuteOf(date).slice(0, 10);

export const listIn = (text) =>
  text
    .split(",")
    .map((part) => part.trim())
    .filter(Boolean);

/** A span of days, such as a setting gives it. */
export function days(number) {
  if (number >= 1) return count(number, "day");
  return 24 * number >= 1 ? count(Math.round(24 * number), "hour") : count(Math.ceil(1440 * number), "minute");
}

/** An export's name, with whom it is about. The browser replaces what a file's name cannot hold. */
export const fileName = (kind, whom, ending) => `${[kind, whom].filter(Boolean).join(" - ")}.${ending}`;
