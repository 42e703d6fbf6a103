// What a user cannot get at within an element. Scrolling sideways does not count, since nothing on a phone hints at it.
(scope) => {
  const isShown = (element) => element.checkVisibility() && !element.closest(".unseen, thead, svg, .frame, option");
  const hasText = ({ childNodes }) => [...childNodes].some((node) => node.nodeType === 3 && node.data.trim());
  const isControl = (element) => element.matches("a, button:enabled, input, select, summary");
  const isShortened = (element) => getComputedStyle(element).textOverflow === "ellipsis";

  function isBeside(element) {
    const { left, right } = element.getBoundingClientRect();
    return !isShortened(element.parentElement) && (left < -1 || right > document.documentElement.clientWidth + 1);
  }

  function isCovered(control) {
    control.scrollIntoView({ block: "center" });
    const lines = control.getClientRects();
    const { x, y, width, height } = lines[lines.length >> 1];
    const topmost = document.elementFromPoint(x + width / 2, y + height / 2);
    return !control.contains(topmost) && !topmost?.closest(".toast");
  }

  const shown = [...scope.querySelectorAll("*")].filter(isShown);
  const beside = shown.filter((element) => (hasText(element) || isControl(element)) && isBeside(element));
  const covered = shown.filter((element) => isControl(element) && isCovered(element));
  return [...new Set([...beside, ...covered])].map(({ outerHTML }) => outerHTML.slice(0, 120));
};
