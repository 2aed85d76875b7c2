// Runs in every frame before the page's own scripts. page.py calls the functions of `__trotline`.
(() => {
  const { setTimeout, clearTimeout, setInterval, MutationObserver } = window;
  const now = performance.now.bind(performance);

  // The page's clock. It stands still while a request waits for its site's turn, so that the page's own
  // timeouts do not fire because of our pace.

  const SHORT_MS = 250; // Shorter timers animate and schedule work, and are left alone.
  const AWAITED_DEPTH = 2; // A timer that keeps setting another is a clock or a carousel.
  const BUSY_MS = 3;
  const timers = new Map();
  let isHeld = false;
  let heldFor = 0;
  let readAt = now();
  let depth = 0;

  function clock() {
    const elapsed = now() - readAt;
    readAt += elapsed;
    // A loop that waits for the time to pass would never end if it did not.
    if (isHeld && elapsed > BUSY_MS) heldFor += elapsed;
    return readAt - heldFor;
  }

  function hold(value) {
    clock();
    isHeld = value;
    for (const frame of ownFrames()) frame.hold(value);
  }

  // Some loaders watch the date, and set no timer.
  const realDate = Date.now;
  Date.now = () => {
    clock();
    return Math.floor(realDate() - heldFor);
  };
  const pageDate = Date.now;
  window.Date = Date.prototype.constructor = new Proxy(Date, {
    construct: (target, parts, newTarget) => Reflect.construct(target, parts.length ? parts : [pageDate()], newTarget),
  });

  const mayBeHeld = (callback, delay) => typeof callback === "function" && delay >= SHORT_MS && delay < 2 ** 31;

  window.setTimeout = function (callback, delay, ...rest) {
    if (!mayBeHeld(callback, delay)) return setTimeout(callback, delay, ...rest);
    const timer = { delay: Number(delay), dueAt: clock() + Number(delay), depth: depth + 1 };
    const fireIfDue = () => {
      const left = timer.dueAt - clock();
      if (left > 1) {
        timer.current = setTimeout(fireIfDue, Math.max(left, isHeld ? SHORT_MS : 0));
        return;
      }
      timers.delete(id);
      depth = timer.depth;
      try {
        callback.apply(window, rest);
      } finally {
        depth = 0;
      }
    };
    const id = setTimeout(fireIfDue, delay);
    timer.current = id;
    timers.set(id, timer);
    return id;
  };

  window.clearTimeout = window.clearInterval = function (id) {
    clearTimeout(timers.get(id)?.current ?? id);
    timers.delete(id);
  };

  window.setInterval = function (callback, delay, ...rest) {
    if (!mayBeHeld(callback, delay)) return setInterval(callback, delay, ...rest);
    return setInterval(() => !isHeld && callback.apply(window, rest), delay);
  };

  // The fetcher has its own limit on each request.
  Object.defineProperty(XMLHttpRequest.prototype, "timeout", { get: () => 0, set() {}, configurable: true });
  AbortSignal.timeout = () => new AbortController().signal;

  // No socket can connect. The user is told of those that were tried.
  const sockets = new Set();
  window.WebSocket = new Proxy(WebSocket, {
    construct(target, parameters, newTarget) {
      const socket = Reflect.construct(target, parameters, newTarget);
      if (sockets.size < 5) sockets.add(socket.url);
      return socket;
    },
  });

  // The browser would send this beacon after its page has gone, when it could pass for the next page's request.
  if (window.fetchLater) window.fetchLater = () => ({ activated: false });

  // What the page shows

  const roots = [document];
  const attributeFilter = ["class", "style", "hidden"];
  const WATCHED = { subtree: true, childList: true, characterData: true, attributeFilter };
  let text = null; // It is null if the page has changed since it was measured.
  const observer = new MutationObserver(() => (text = null));
  observer.observe(document, WATCHED);

  const attachShadow = Element.prototype.attachShadow;
  Element.prototype.attachShadow = function (options) {
    const root = attachShadow.call(this, options);
    roots.push(root);
    observer.observe(root, WATCHED);
    return root;
  };

  const liveRoots = () => roots.filter((root) => root === document || root.host.isConnected);
  const findAll = (selector) => liveRoots().flatMap((root) => [...root.querySelectorAll(selector)]);
  const isShown = (element) => element.getClientRects().length > 0;

  function ownFrames() {
    const found = [];
    for (let index = 0; index < window.length; index++) {
      try {
        if (window[index].__trotline) found.push(window[index].__trotline);
      } catch {
        // It is from another origin.
      }
    }
    return found;
  }

  function shownText() {
    if (text === null) {
      const tops = liveRoots().flatMap((root) => [...root.children]);
      text = tops.filter((top) => top.localName !== "style").map((top) => top.innerText ?? "").join(" ");
    }
    return text + ownFrames().map((frame) => frame.shownText()).join(" ");
  }

  function digestOf(string) {
    let digest = 0;
    for (let index = 0; index < string.length; index++) digest = (digest * 31 + string.charCodeAt(index)) | 0;
    return digest;
  }

  function has(selector) {
    return findAll(selector).length > 0 || ownFrames().some((frame) => frame.has(selector));
  }

  function shortestTimer() {
    let shortest = Math.min(Infinity, ...ownFrames().map((frame) => frame.shortestTimer()));
    for (const timer of timers.values()) {
      if (timer.depth <= AWAITED_DEPTH) shortest = Math.min(shortest, timer.delay);
    }
    return shortest;
  }

  function state(selector) {
    const whole = shownText();
    // Without its digits, the text of a page with a clock stays the same.
    const words = whole.replace(/[\d\s]+/g, "");
    return {
      is_loading: document.readyState === "loading",
      length: words.length,
      digest: digestOf(words),
      exact_digest: digestOf(whole),
      timer_seconds: Math.min(shortestTimer() / 1000, 3600),
      has_awaited: !selector || has(selector),
      elements: document.getElementsByTagName("*").length,
      sockets: [...sockets],
    };
  }

  // Scrolling

  const MIN_SCROLLER_HEIGHT = 200;
  const canScroll = (element) => element.scrollHeight > element.clientHeight + 1;
  let scroller = null;

  // An app often scrolls a box of its own, and not the page.
  function findScroller() {
    let best = document.scrollingElement ?? document.documentElement;
    const hiddenArea = (element) => (element.scrollHeight - element.clientHeight) * element.clientWidth;
    for (const element of findAll("body, div, main, section, ul, ol, tbody")) {
      const isWide = element.clientWidth >= innerWidth / 3 && element.clientHeight >= MIN_SCROLLER_HEIGHT;
      if (!isWide || !canScroll(element) || hiddenArea(element) <= hiddenArea(best)) continue;
      if (/auto|scroll/.test(getComputedStyle(element).overflowY)) best = element;
    }
    return best;
  }

  // Returns how many screens lie below the one that is shown.
  function screensLeft() {
    scroller = findScroller();
    const left = scroller.scrollHeight - scroller.clientHeight - scroller.scrollTop;
    // A page that does not fill the window may still be waiting for this event.
    if (!canScroll(scroller)) document.dispatchEvent(new Event("scroll", { bubbles: true }));
    return Math.max(Math.ceil((left - 1) / screenHeight()), 0);
  }

  const screenHeight = () => Math.max(scroller.clientHeight * 0.8, 1);

  function scrollOneScreen() {
    scroller.scrollBy({ top: screenHeight(), behavior: "instant" });
  }

  function leadsNowhere(element) {
    const control = element.closest("a[href], button");
    if (control?.localName === "button") return !control.disabled && !(control.form && control.type === "submit");
    return !control || /^\s*(#!?|javascript:.*)?\s*$/i.test(control.getAttribute("href"));
  }

  // Returns whether there is such a button. `pattern` matches its label.
  function pressMore(pattern, isTrial) {
    const label = new RegExp(pattern, "i");
    const controls = findAll("a, button, div, span, p, li, input[type=button]").filter((element) => {
      if (element.childElementCount > 3) return false;
      const words = (element.localName === "input" ? element.value : element.textContent).trim();
      return words.length < 60 && label.test(words) && isShown(element) && leadsNowhere(element);
    });
    if (!isTrial) controls.at(-1)?.click();
    return controls.length > 0;
  }

  const api = { hold, shownText, has, shortestTimer, state, screensLeft, scrollOneScreen, pressMore };
  Object.defineProperty(window, "__trotline", { value: Object.freeze(api) });
})();
