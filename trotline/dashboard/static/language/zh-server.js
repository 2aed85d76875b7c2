// The server's sentences in Chinese, by templates of their English. sentences.js explains the placeholders.

export const SERVER_TEXTS = {
  // Pieces of many sentences.
  "{#count} s": "{count} 秒",
  "{#count} min": "{count} 分钟",
  "{#count} h": "{count} 小时",
  "{#count} seconds": "{count} 秒",
  "{#count} minutes": "{count} 分钟",
  "{#count} hours": "{count} 小时",
  "{#count} days": "{count} 天",
  "{#count} page(s)": "{count} 个页面",
  "{#count} URL(s)": "{count} 个 URL",
  "{#count} link(s)": "{count} 个链接",
  "{#count} seed(s)": "{count} 个种子",
  "{#count} sitemap(s)": "{count} 个站点地图",
  "{#count} {*what}": "{count} 个{what}",
  "HTTP {#status}": "HTTP {status}",
  "{site}: {*text}": "{site}：{text}",
  "{*text} ({*detail})": "{text}（{detail}）",

  // A crawl's summary.
  "Crawl '{~name}' is not finished: it is waiting for a new login.":
    "任务“{name}”尚未结束，正在等待新的登录信息。",
  "Crawl '{~name}' is {*state} after {*time}.": "任务“{name}”{state}，已用时 {time}。",
  "Crawl '{~name}' finished in {*time}: {*why}.": "任务“{name}”已结束，用时 {time}：{why}。",
  "nothing is left to fetch": "没有可抓的页面了",
  "it reached --max-pages {#limit}; run it again with a higher limit to go on":
    "达到了页数上限 {limit}；调高上限后再次运行即可继续",
  "it reached --max-time; run it again with a higher limit to go on":
    "达到了时间上限；调高上限后再次运行即可继续",
  "it reached the approved --dry-after; run it again to go on":
    "达到了已批准的 --dry-after；再次运行即可继续",
  "it was stopped": "被人停止",
  "a new crawl took its name": "新任务占用了它的名称",
  "Fetched {*counts}.": "已抓取 {counts}。",
  "Its {#runs} runs together fetched {*counts}.": "{runs} 轮共抓取 {counts}。",
  "{*counts}; {#queued} still queued": "{counts}；还有 {queued} 个在排队",
  "{#pages} page(s), {*records}": "{pages} 个页面，{records}",
  "{#pages} page(s) ({+classes}), {*records}": "{pages} 个页面（{classes}），{records}",
  "{#records} record(s)": "{records} 条记录",
  "{#records} record(s) ({+remarks})": "{records} 条记录（{remarks}）",
  "{#records} record(s) with {#items} item(s)": "{records} 条记录，含 {items} 个条目",
  "{#records} record(s) with {#items} item(s) ({+remarks})":
    "{records} 条记录，含 {items} 个条目（{remarks}）",
  "{#count} visits found no change": "{count} 次回访未发现变更",
  "said noindex": "声明了 noindex",
  "outside --keep": "不符合 --keep",
  "older than --published-since": "早于 --published-since",
  "withheld as junk": "因是垃圾页而未输出",
  "marked as duplicates": "被标为重复",
  "Run {#run} fetched {#count} page(s).": "第 {run} 轮抓取了 {count} 个页面。",
  "Run {#run} fetched nothing: the crawl had already dealt with its seeds. To fetch them again, add --fresh, which starts a new crawl.":
    "第 {run} 轮没有抓取任何页面：这些种子已经处理过了。如需重新抓取，请新建任务（--fresh）。",
  "Run {#run}: {*changes}.": "第 {run} 轮：{changes}。",
  "Run {#run}: {*changes}. It has not reached {#count} URL(s).":
    "第 {run} 轮：{changes}。还有 {count} 个 URL 没有轮到。",
  "{#new} new, {#changed} changed, {#gone} gone": "新增 {new}，变更 {changed}，消失 {gone}",
  "{#new} new, {#changed} changed, {#gone} gone, {#same} unchanged":
    "新增 {new}，变更 {changed}，消失 {gone}，未变 {same}",
  "{*changes}; conditional requests saved {~size}": "{changes}；条件请求节省了 {size}",
  "The topic had run dry, but the last few pages were relevant again.":
    "相关页面一度枯竭，但最近几个页面又是相关的了。",
  "The topic has run dry: at most {#few} of the last {#count} pages were relevant. Other seeds or terms may find more.":
    "相关页面已经枯竭：最近 {count} 个页面中最多只有 {few} 个相关。换些种子或主题词也许能找到更多。",
  "{*dry} `trotline tune --dry-after N` proposes to end such crawls after N pages.":
    "{dry}`trotline tune --dry-after N` 可以提议在 N 个页面后结束这类任务。",
  "--select matched on {#some} of {#count} page(s).": "--select 在 {count} 个页面中的 {some} 个上匹配成功。",
  "{*matched} The reader chose the text of the rest, whose records have `selected` false.":
    "{matched}其余页面的正文由解析器自动选取，其记录的 `selected` 为 false。",
  "{~option} matched on no page. Try it with `{~command}`.":
    "{option} 在任何页面上都没有匹配。可以用 `{command}` 试一试。",
  "No page was rendered.": "没有页面经过渲染。",
  "Rendered {*pages}. Their scripts, styles and data took {#count} request(s).":
    "渲染了 {pages}。它们的脚本、样式和数据用了 {count} 次请求。",
  "Its runs together rendered {*pages}. Their scripts, styles and data took {#count} request(s).":
    "各轮共渲染了 {pages}。它们的脚本、样式和数据用了 {count} 次请求。",
  "{#count} page(s), and {#more} more to which the browser added nothing":
    "{count} 个页面，另有 {more} 个渲染后没有新增内容",
  "It keeps what was published on {date} or later.": "只保留 {date} 及之后发布的内容。",
  "{*since} It also kept {#count} page(s) of content with no date.":
    "{since}另外保留了 {count} 个没有日期的正文页。",
  "A seed has moved to {url}, so the scope took in {root}.":
    "有一个种子已迁移到 {url}，因此范围纳入了 {root}。",
  "{#count} seeds have moved and taken their scope along, such as to {url}.":
    "有 {count} 个种子已迁移，范围随之扩大，例如 {url}。",
  "--include {~glob} matched no page. It must match a whole URL, and the pages on the way there need an --include too.":
    "--include {glob} 没有匹配任何页面。它必须匹配完整的 URL，途经的页面也需要各自的 --include。",
  "Failed:": "失败：",
  "Skipped:": "跳过：",
  "Links not followed:": "未跟进的链接：",
  "{*found}, such as {url}": "{found}，例如 {url}",
  "{*found}: http{url}": "{found}：http{url}",
  "{*found}, such as {url} ({*detail})": "{found}，例如 {url}（{detail}）",
  "{*found}: http{url} ({*detail})": "{found}：http{url}（{detail}）",
  "To fetch what a stopped site skipped, run `trotline resume --site SITE`, and then the same `crawl` or `seed` command again.":
    "要抓取已停止的网站所跳过的内容，请先在“网站”页继续该网站，再提交一次同样的种子。",
  "{#shells} of {#count} page(s) came as empty JavaScript shells. This site builds its pages in the browser; add --render auto.":
    "{count} 个页面中有 {shells} 个是 JavaScript 空壳。该网站的页面在浏览器中生成，请加上 --render auto。",
  "No pages: the site gave only sign-in pages.": "没有页面：该网站只返回登录页。",
  "No records: {*why}.": "没有记录：{why}。",
  "no page matched --keep. It must match a whole URL, as in '*/news/*'":
    "没有页面符合 --keep。它必须匹配完整的 URL，例如 '*/news/*'",
  "nothing was found that was published on {date} or later": "没有找到 {date} 及之后发布的内容",
  "the approved thresholds withheld them as junk. `trotline proposals` lists those":
    "已批准的阈值把它们当作垃圾页扣下了。阈值见“提案”页",
  "every page that was fetched says noindex": "抓到的页面都声明了 noindex",
  "the site wants a login": "该网站要求登录",
  "the seed redirects to {url}, out of scope. Seed that, or widen --scope":
    "种子跳转到了范围之外的 {url}。请把它作为种子，或扩大范围",
  "what it lists is out of scope. Widen --scope, or use --scope seeds for just that":
    "其中列出的 URL 都在范围之外。请扩大范围，或用 --scope seeds 只抓这些 URL",
  "no seed could be fetched, for the reasons above": "由于上述原因，所有种子都没能抓到",
  "the seeds only redirect to each other": "种子只是互相跳转",
  "the crawl ended before a page was read": "还没读到任何页面，任务就结束了",

  // Why URLs failed, were skipped or were not followed.
  "with HTTP {#status}": "返回 HTTP {status}",
  "disallowed by robots.txt": "被 robots.txt 禁止",
  "with a Crawl-delay over --ceiling": "所在网站的 Crawl-delay 超过 --ceiling",
  "deeper than --max-depth": "超过深度上限",
  "not HTML or plain text": "不是 HTML 或纯文本",
  redirected: "发生了跳转",
  "redirected out of scope": "跳转到范围之外",
  "redirected to an --exclude": "跳转到被 --exclude 排除的地址",
  "redirected outside --include": "跳转到 --include 之外",
  "redirected to a download": "跳转到下载文件",
  "redirected in a loop": "循环跳转",
  "out of --scope": "在范围之外",
  "matched --exclude": "被 --exclude 排除",
  "outside --include": "不符合 --include",
  "at a private address": "位于内网地址",
  "with an unknown host": "域名无法解析",
  "without a connection": "无法连接",
  "with a TLS error": "出现 TLS 错误",
  "timed out": "超时",
  "without a usable answer": "没有可用的响应",
  "cut short": "传输中断",
  "too large": "体积过大",
  "scanned, with no text to read": "是扫描件，没有可读的文字",
  "locked with a password": "有密码保护",
  damaged: "已损坏",
  "with no text in the file": "文件中没有文字",
  "in a format that is not read": "格式不受支持",
  "not rendered, for want of a browser": "因缺少浏览器而未渲染",
  "not rendered, since the browser failed twice": "因浏览器两次出错而未渲染",
  "left empty, since a request of theirs failed": "因所需的请求失败而为空",
  "held back because robots.txt could not be read": "因读不到 robots.txt 而未抓取",
  "on a site that was stopped": "位于已停止的网站",
  "on a site that the approved thresholds gave up as junk": "位于按已批准阈值放弃的垃圾网站",
  "on junk pages, by the approved thresholds": "来自按已批准阈值判定的垃圾页",
  "given up": "已放弃",
  "behind a challenge for people": "被人机验证挡住",
  "redirected to nowhere usable": "跳转到无效地址",
  "past --site-megabytes": "超出 --site-megabytes",
  "read as a sitemap or feed": "作为站点地图或订阅源读取",
  "named as a sitemap but of no use": "声称是站点地图但无法使用",
  "past the limit on sitemaps, which grows with --max-pages": "超出站点地图的数量上限（随页数上限增加）",
  "gone since an earlier visit": "在上次访问后消失",
  "unavailable for now, so their last record stands": "暂时不可用，沿用上一条记录",
  "dropped by the plug-in": "被插件丢弃",
  "dated before --published-since by their URL or sitemap": "按 URL 或站点地图判断早于 --published-since",
  "on articles from before --published-since": "来自早于 --published-since 的文章",
  "to further pages of a list that had passed --published-since":
    "指向已早于 --published-since 的列表的后续页",
  "of the kind that logs out, deletes, unsubscribes or fills a cart": "属于退出、删除、退订或加入购物车一类",
  "redirected to a URL that would log out or change something": "跳转到会退出登录或修改数据的地址",
  "redirected to a sign-in page elsewhere": "跳转到别处的登录页",
  "behind a sign-in page, despite the login": "带着登录信息仍被要求登录",
  "that turned out to be a sign-in page": "实际是登录页",
  "guessed from scripts or markup, but not there": "由脚本或标记推测而来，但并不存在",
  "guessed in a way that kept failing on their site": "所用的推测方式在该网站屡次失败",
  "tried as a sitemap, but none is there": "作为站点地图尝试，但并不存在",
  "malformed or too long, on pages": "格式错误或过长",
  "redirected to an ever longer URL": "跳转到越来越长的 URL",
  "ever longer forms of a URL": "是同一 URL 越来越长的变体",
  "further into a calendar": "通向日历的更深处",
  "further combinations of filters": "是更多的筛选条件组合",
  "repeats under a new session id": "只是换了会话 ID 的重复页",
  "from pages that repeat another": "来自重复的页面",
  "from pages that nearly repeat another": "来自几乎重复的页面",
  "from a long run of look-alike pages": "来自一长串雷同的页面",
  noindex: "声明了 noindex",
  "too-old": "早于 --published-since",
  "same-page": "与另一个种子是同一页面",
  "bad-seed": "不是有效的 URL",
  "not-kept": "不符合 --keep",
  withheld: "不输出记录",
  unreadable: "无法解析",

  // The details of those reasons.
  "to {url}": "到 {url}",
  "Disallow: {~path}": "Disallow: {path}",
  "--scope {scope}": "--scope {scope}",
  "{#count} URLs listed": "列出了 {count} 个 URL",
  "published {date}": "发布于 {date}",
  "it says noindex": "页面声明了 noindex",
  "it came as junk: {*kind}": "返回的是垃圾页：{kind}",
  "a bot wall": "反爬拦截页",
  "another seed or a link led there first": "另一个种子或链接先到达了那里",
  "the name {host} was not found in DNS": "DNS 中找不到 {host}",
  "no connection to {host}: {~cause}": "无法连接 {host}：{cause}",
  "no whole answer within {#seconds} s (--timeout)": "{seconds} 秒内没有收到完整的响应（--timeout）",
  "no usable answer: {*cause}": "没有可用的响应：{cause}",
  "the other side closed the connection": "对方关闭了连接",
  "it is not valid HTTP": "不是有效的 HTTP",
  "the body ended early": "响应体提前结束",
  "the TLS handshake with {host} failed: {~cause}": "与 {host} 的 TLS 握手失败：{cause}",
  "the TLS certificate of {host} is not valid: {~cause}": "{host} 的 TLS 证书无效：{cause}",
  "no connection to the proxy {proxy}; check --proxy": "无法连接代理 {proxy}，请检查 --proxy",
  "{host} is a loopback or private address; add --allow-private to crawl it":
    "{host} 是本机或内网地址；要抓取它，请加上 --allow-private",
  "{host} resolves into 198.18.0.0/15, as all names do behind a VPN or proxy with fake-IP DNS (Clash, Surge, sing-box); give that program's port as --proxy, or add --allow-private":
    "{host} 被解析到 198.18.0.0/15，这是 VPN 或代理（Clash、Surge、sing-box）的 fake-IP 模式所致；请用 --proxy 指定该程序的端口，或加上 --allow-private",
  "{site} admits only people ({~challenge}); ask its owner to let trotline in":
    "{site} 只允许真人访问（{challenge}）；请联系站长放行 trotline",
  "{site} kept refusing or sending Retry-After for over {#limit} s (--give-up)":
    "{site} 持续拒绝或返回 Retry-After 超过 {limit} 秒（--give-up）",
  "{site} asked us to wait {#wait} s (Retry-After), until {until}, which is over {#limit} s (--give-up)":
    "{site} 要求等待 {wait} 秒（Retry-After），直到 {until}，超过了 {limit} 秒（--give-up）",
  "`trotline resume --site` lifts this": "继续该网站即可解除",
  "it is {#depth} links from a seed, and the limit is {#limit}": "它距种子 {depth} 层链接，上限是 {limit}",

  // What is probably out of reach.
  "Probably out of reach:": "可能没有抓到：",
  "{#count} page(s) {*what}": "{count} 个页面{what}",
  "{#count} rendered page(s) may lack text, since a request {*what}":
    "{count} 个已渲染的页面可能缺少文字，因为有请求{what}",
  "{#count} link(s) {*what}": "{count} 个链接{what}",
  "{#count} seed(s) {*what}": "{count} 个种子{what}",
  "{#count} URL(s) lay deeper than --max-depth": "{count} 个 URL 超过了深度上限",
  "{#count} guessed link(s) went untried": "{count} 个推测出的链接没有尝试",
  "{#count} sitemap(s) went unread": "{count} 个站点地图没有读取",
  "wanted a login": "要求登录",
  "had paging that only a script can follow": "的翻页只能由脚本完成",
  "marked the link to the next page as nofollow": "把下一页的链接标成了 nofollow",
  "had a button that loads more": "有“加载更多”按钮",
  "still had more after the last --scroll": "在最后一次滚动后仍有更多内容",
  "never showed what --wait-for names": "始终没有出现 --wait-for 指定的元素",
  "kept growing in the browser": "在浏览器中不停地增长",
  "had a script that did not end": "有一段脚本始终没有结束",
  "could not be rendered": "无法渲染",
  "had entries that only a script can open": "的条目只能由脚本打开",
  "seemed to need a browser": "似乎需要浏览器渲染",
  "seemed to need a browser, but got none": "似乎需要浏览器渲染，但没有渲染",
  "asked to sign in despite the login": "带着登录信息仍被要求登录",
  "led to a junk page on another host": "跳转到了其他域名上的垃圾页",
  "led to a sign-in page": "跳转到了登录页",
  "led to documents": "指向附件文档",
  "led to documents on other sites": "指向其他网站上的文档",
  "led to other hosts of the same site": "指向同一网站的其他域名",
  "led outside the seeds' folders": "指向种子所在目录之外",
  "seemed to lead into an endless calendar": "似乎通向没有尽头的日历",
  "seemed to lead on without end": "似乎没有尽头",
  "came from pages that repeat another": "来自重复的页面",
  "seemed to lead to more of the same": "似乎只通向更多雷同的内容",
  "Give one with --cookies FILE or --header.": "请用 --cookies FILE 或 --header 提供登录信息。",
  "Give a login with --cookies FILE or --header.": "请用 --cookies FILE 或 --header 提供登录信息。",
  "If its pages have numbered URLs, seed a range, such as 'list_[1-40].html'.":
    "如果各页的 URL 带编号，可以用范围作为种子，例如 'list_[1-40].html'。",
  "--render auto --scroll 10 presses it. Or seed the URLs that it loads, which may be a range.":
    "--render auto --scroll 10 会点击它。也可以把它加载的 URL（或范围）作为种子。",
  "A higher --scroll gets more of it.": "调高 --scroll 可以得到更多。",
  "Each was taken as it was after --timeout.": "这些页面都按 --timeout 到期时的样子收录。",
  "Each was taken as far as it had been built.": "这些页面都按当时已生成的部分收录。",
  "Each was taken as it was fetched; `trotline why URL` has the cause.":
    "这些页面都按原始响应收录；原因可在“队列”页查询。",
  "Seed their URLs, or a range of them.": "请把它们的 URL（或范围）作为种子。",
  "Seed that page to crawl there anyway.": "如果仍要抓取，请把那个页面作为种子。",
  "The records list them, and --documents reads them.": "记录中列出了它们；加上 --documents 即可读取。",
  "Seed those that you need.": "请把需要的那些作为种子。",
  "--scope site follows those.": "--scope site 会跟进这些链接。",
  "--scope host follows those.": "--scope host 会跟进这些链接。",
  "Run it again with a higher one; 0 lifts it.": "请调高上限后再次运行；0 表示不限。",
  "Seed any that is real.": "如果其中有真实存在的，请把它作为种子。",
  "A higher --max-pages reads more.": "调高页数上限可以读取更多。",
  "Check in a browser whether that login may see it.": "请在浏览器里确认该账号是否有权查看。",
  "--render auto runs the scripts of such pages.": "--render auto 会执行这类页面的脚本。",
  "Others like them gained nothing from it. --render always renders every page.":
    "同类页面渲染后没有新增内容。--render always 会渲染每一个页面。",
  "It was for {url}. {*advice}": "请求的是 {url}。{advice}",
  "`trotline why URL` lists what such a page asked for in vain.":
    "在“队列”页查询该页面，可以看到哪些请求没有成功。",
  "If it only queries, --allow-post lets it through.": "如果它只是查询，可以用 --allow-post 放行。",
  "Narrow the --exclude that matches it.": "请收窄匹配到它的 --exclude。",
  "--allow-private lets it through.": "可以用 --allow-private 放行。",
  "An --include that spells out its name lets it through.": "在 --include 中写明它的名字即可放行。",
  "{site} answers with sign-in pages, so its login has expired or is wrong. Its URLs are kept.":
    "{site} 只返回登录页，登录信息已过期或有误。它的 URL 都已保留。",
  "Run the same command with new --cookies or --header to go on.":
    "换上新的 --cookies 或 --header 后运行同一条命令即可继续。",

  // What became of a rendered page's requests.
  "a request for {url} {*what}": "对 {url} 的请求{what}",
  "{*what}; --allow-post lets it through": "{what}；可以用 --allow-post 放行",
  "got HTTP {#status}": "返回了 HTTP {status}",
  "was disallowed by robots.txt": "被 robots.txt 禁止",
  "was a POST": "是 POST 请求",
  "was a POST to or from another site": "是跨站的 POST 请求",
  "would have changed something": "会修改数据",
  "was of the kind that logs out or deletes": "属于退出或删除一类",
  "was for a WebSocket or an event stream": "是 WebSocket 或事件流",
  "was past the limit for one page": "超出了单个页面的请求上限",
  "was too long": "过长",
  "had too large a response": "的响应过大",
  "was for a private address": "指向内网地址",
  "waited too long for its site's turn": "等待所在网站的时间过长",
  "was for a site that is paused": "指向已暂停的网站",
  "had no site to go to without --url": "因缺少 --url 而无处可发",
  "it was still growing after --timeout": "--timeout 到期时它仍在增长",
  "a script did not end, and was stopped": "有一段脚本没有结束，已被中止",
  "what --wait-for names did not appear": "--wait-for 指定的元素没有出现",
  "it had more after the last --scroll": "最后一次滚动后仍有更多内容",
  "its scripts moved on to {url}": "它的脚本跳转到了 {url}",

  // What a site is waiting for.
  "{*gear} gear, every {#interval} s; {*wait}": "{gear}挡，每 {interval} 秒一次；{wait}",
  "cool-down, every {#interval} s; {*wait}": "冷却中，每 {interval} 秒一次；{wait}",
  "next request in {*time}": "{time}后发出下一个请求",
  "next revisit in {*time}": "{time}后进行下一次回访",
  "Crawl-delay": "Crawl-delay",
  "Crawl-delay in robots.txt": "robots.txt 中的 Crawl-delay",
  "the site sent Retry-After": "网站返回了 Retry-After",
  "parked; {*next} (the site sent a Retry-After beyond --ceiling)":
    "已搁置；{next}（网站返回的 Retry-After 超过 --ceiling）",
  "paused; `trotline resume --site {site}` lets it go on": "已暂停；可以在“网站”页继续 {site}",
  "paused, since its login does not work; give a new one, and resume --site {site}":
    "因登录失效而暂停；请换上新的登录信息，再继续 {site}",
  "under the rate that it refused": "低于曾被拒绝的速率",
  "it has begun to answer slowly": "它的响应开始变慢",
  "it answers slowly": "它的响应很慢",
  "waiting up to {*time} for its robots.txt": "正在等待它的 robots.txt，最多 {time}",
  "waiting {*time} for an answer": "已等待响应 {time}",
  "waiting for a page in the browser": "正在等待浏览器中的页面",
  "waiting for budget or a free slot": "正在等待页数配额或空闲的连接",

  // Notices and alerts.
  "gear {*before} → {*after} after {*cause}: {*rate}": "挡位由{before}换为{after}（{cause}）：{rate}",
  "{#count} successes in a row": "连续成功 {count} 次",
  "a successful probe": "试探成功",
  "no delay": "没有间隔",
  "one request every {#interval} s": "每 {interval} 秒一个请求",
  "{*rate}, to stay under the rate that it refused": "{rate}，以低于曾被拒绝的速率",
  "responses now take {#seconds} s; slowing to {*rate}": "响应现在需要 {seconds} 秒；放慢到{rate}",
  "{url} looks like a bot wall; slowing down": "{url} 像是反爬拦截页；正在放慢速度",
  "stopping: {*cause}": "已停止：{cause}",
  "parked: it asks us to wait {#seconds} s, which is longer than --ceiling":
    "已搁置：它要求等待 {seconds} 秒，超过了 --ceiling",
  "cannot crawl {origin}: {*cause}": "无法抓取 {origin}：{cause}",
  "not crawling {origin}: its Crawl-delay of {#seconds} s is over --ceiling":
    "不抓取 {origin}：它的 Crawl-delay 为 {seconds} 秒，超过了 --ceiling",
  "{origin}/robots.txt gave HTTP {#status}, which sets no rules":
    "{origin}/robots.txt 返回 HTTP {status}，视为没有规则",
  "junk under {folder}: {#count} URL(s) there moved down the queue":
    "{folder} 下出现垃圾页：那里的 {count} 个 URL 已往后排",
  "{#count} URL(s) moved up the queue, linked from relevant {path}":
    "{count} 个 URL 已往前排，因为相关页面 {path} 链接到它们",
  "words that mark relevant pages here: {~words}": "这里的相关页面常有这些词：{words}",
  "from {url}, looking for: {~words}": "根据 {url}，正在寻找：{words}",
  "cannot learn from --like {url}: it is junk, or has no words":
    "无法从示例页面 {url} 学习：它是垃圾页，或者没有文字",
  "a seed has moved to {origin}, so {root} is now in scope":
    "有一个种子已迁移到 {origin}，因此 {root} 已纳入范围",
  "soft 404 at {path}: {*cause}": "{path} 是软 404：{cause}",
  "--select matches nothing at {path}, so the reader chose its text":
    "--select 在 {path} 上没有匹配，正文由解析器自动选取",
  "paused, with its URLs kept: {url} asks to sign in, so its login does not work":
    "已暂停，URL 均已保留：{url} 要求登录，说明登录信息已失效",
  "waiting, with every URL kept: {*cause}": "正在等待，URL 均已保留：{cause}",
  "the schema {version} gave no items for {url}: {~cause}":
    "抽取规则 {version} 在 {url} 上没有得到条目：{cause}",
  "the schema {version} has drifted, with fill rates falling: {+falls}; `trotline proposals` will list a repair, if one can be drafted":
    "抽取规则 {version} 正在失效，填充率下降：{falls}。如果能起草修复方案，它会出现在“提案”页",
  "{~field} from {#before} to {#after}": "{field} 从 {before} 降到 {after}",
  "a page has waited {#waited} s for its revisit, and --revisit allows {#longest} s; {#count} pages share this site's pace":
    "有页面等待回访已达 {waited} 秒，而 --revisit 只允许 {longest} 秒；该网站有 {count} 个页面共用请求速率",
  "it has reached --max-pages, so it revisits its {#count} URLs and takes no new ones":
    "已达到页数上限，只回访现有的 {count} 个 URL，不再接收新的",
  "{#new} new, {#changed} changed, {#gone} gone: {~urls}": "新增 {new}，变更 {changed}，消失 {gone}：{urls}",
  "{#new} new, {#changed} changed, {#gone} gone: {~urls} and {#more} more":
    "新增 {new}，变更 {changed}，消失 {gone}：{urls}，另有 {more} 个",
  "the broker at {broker} has not answered for {*time}": "{broker} 上的 Kafka 已有 {time}没有响应",
  "the crawl has not moved for {*time}, with {#urls} URL(s) queued and {#workers} worker(s) running":
    "任务已有 {time}没有进展；{urls} 个 URL 在排队，{workers} 个 worker 在运行",
  "{#share} of the last {#count} pages were junk": "最近 {count} 个页面中有 {share} 是垃圾页",
  "{#share} of the last {#count} pages were junk, against {#before} before":
    "最近 {count} 个页面中有 {share} 是垃圾页，此前是 {before}",
  "the workers are {#lag} messages behind, up from {#before} in {*time}":
    "worker 积压了 {lag} 条消息，{time}前是 {before} 条",
  "{#count} message(s) could not be used": "有 {count} 条消息无法使用",

  // The runbook's advice, for the alerts that the page has no buttons for.
  "`trotline inspect URL` shows what was read. Start the crawl anew with another `--like`.":
    "`trotline inspect URL` 会显示读到了什么。请换一个示例页面，重新开始任务。",
  "Fix or remove the schema, plug-in or embedding model that the message names. `trotline reprocess` then reads the pages again.":
    "请修复或移除消息中提到的抽取规则、插件或嵌入模型。之后用 `trotline reprocess` 重新解析这些页面。",
  "Read the `dead-letters` topic: each has its reason. Fix the producer, and publish again.":
    "请查看 `dead-letters` topic，每条消息都附有原因。修好生产者后重新发送。",
  "Add workers, up to one for each partition, or lower `--concurrency`. Nothing is lost meanwhile.":
    "请增加 worker（每个分区最多一个），或调低 `--concurrency`。在此期间不会丢失数据。",
  "Run `trotline doctor`, and read the workers' logs. Restarting a worker is safe.":
    "请运行 `trotline doctor` 并查看 worker 的日志。重启 worker 是安全的。",
  "Check this machine's network, its DNS and its `--proxy`, or raise the limit that the message names. No URL fails meanwhile, and the crawl goes on by itself.":
    "请检查本机的网络、DNS 和 `--proxy`，或调高消息中提到的上限。在此期间不会有 URL 失败，任务会自动继续。",
  "Raise the longest interval of `--revisit`, or narrow the crawl. If no worker was running, it catches up by itself.":
    "请调大 `--revisit` 的最长间隔，或缩小任务范围。如果只是因为没有 worker 在运行，它会自己赶上。",
  "Bring Kafka back; `trotline doctor` says what it sees. The workers ask no site meanwhile, and go on by themselves.":
    "请恢复 Kafka；`trotline doctor` 会报告它看到的情况。在此期间 worker 不会请求任何网站，恢复后会自动继续。",

  // The queue, and what became of a URL.
  "Terms from --like: {~words}": "来自示例页面的主题词：{words}",
  "Words that mark relevant pages on {site}: {~words}": "{site} 上的相关页面常有这些词：{words}",
  "Fetched.": "已抓取。",
  "Fetched: {*reason}.": "已抓取：{reason}。",
  "Queued: {*reason}.": "排队中：{reason}。",
  "Skipped: {*reason}.": "已跳过：{reason}。",
  "Failed: {*reason}.": "失败：{reason}。",
  "Unknown: {*reason}.": "未知：{reason}。",
  "the budget ran out before its turn; raise --max-pages": "还没轮到它，页数配额就用完了；请调高页数上限",
  "the time ran out before its turn; raise --max-time": "还没轮到它，时间就用完了；请调高时间上限",
  "the topic ran dry before its turn; run the crawl again to go on":
    "还没轮到它，相关页面就枯竭了；再次运行即可继续",
  "the crawl was stopped before its turn": "还没轮到它，任务就被停止了",
  "a new crawl took this one's name before its turn": "还没轮到它，任务的名称就被新任务占用了",
  "its crawl or its site is paused": "它所在的任务或网站已暂停",
  "it is waiting for its turn": "还没有轮到它",
  "it is in flight, or waiting for another attempt": "正在请求，或在等待重试",
  "it has been fetched, and is waiting for the browser or is in it": "已经抓到，正在等待或进行浏览器渲染",
  "it is no page of the crawl, but a rendered page asked for it":
    "它不是任务中的页面，而是某个被渲染的页面请求的资源",
  "it gave no record, because it says noindex": "它声明了 noindex，所以没有记录",
  "the approved thresholds withheld its record as junk": "已批准的阈值把它当作垃圾页，没有输出记录",
  "it had not changed, so it gave no further record": "它没有变化，所以没有新的记录",
  "it gave no record, because it matches no --keep": "它不符合 --keep，所以没有记录",
  "it gave no record, because it is older than --published-since": "它早于 --published-since，所以没有记录",
  "it is in scope, but no link to it was found": "它在范围之内，但没有发现指向它的链接",
  "a page links to it, but it has not reached the queue": "有页面链接到它，但它还没有进入队列",
  "the approved thresholds follow no link from that page, which is junk":
    "那个页面是垃圾页，按已批准的阈值不跟进其中的链接",
  "found {*how}": "{how}",
  "found {*how}, at depth {#depth}": "{how}，深度 {depth}",
  '{*how}, as "{~anchor}"': "{how}，链接文字为“{anchor}”",
  "as a seed": "作为种子加入",
  "on http{url}": "发现于 http{url}",
  "by a redirect from {url}": "由 {url} 跳转而来",
  "in the list {url}": "发现于列表 {url}",
  "as a sitemap, in {url}": "作为站点地图列在 {url} 中",
  "with the link's own score {#score} = {~parts}": "链接自身的得分 {score} = {parts}",
  "picked with the score {#score} = {~parts}": "被选中时的得分 {score} = {parts}",
  "attempt {#number}: {*outcome}": "第 {number} 次尝试：{outcome}",
  "attempt {#number}: {*outcome}, after {#seconds} s": "第 {number} 次尝试：{outcome}，用时 {seconds} 秒",
  "{*outcome}, Retry-After {#seconds} s": "{outcome}，Retry-After {seconds} 秒",
  "no answer is recorded": "没有记录到响应",
  "rendered {*why}": "已渲染，{why}",
  "rendered {*why}: {*outcome}": "已渲染，{why}：{outcome}",
  "by --render always": "因为设置了 --render always",
  "since pages like it need a browser": "因为同类页面需要浏览器",
  "as a trial": "作为试探",
  "as a spot check": "作为抽查",
  "since its URL has a route": "因为它的 URL 带有前端路由",
  "as at its last visit": "与上次访问一致",
  "it did not finish": "没有完成",
  "that added nothing, so it was taken as fetched": "没有新增内容，因此按原始响应收录",
  "that left it empty, so it was taken as fetched": "渲染后页面为空，因此按原始响应收录",
  "it failed": "失败了",
  "it made {#count} request(s), and {#cached} more answered from the cache":
    "它发出了 {count} 个请求，另有 {cached} 个由缓存应答",
  "read as": "判定为",
  labelled: "标注",
  record: "记录",
  "{+classes} ({#confidence}), relevance {#relevance}, {#count} link(s)":
    "{classes}（{confidence}），相关度 {relevance}，{count} 个链接",
  '{+classes} ({#confidence}), relevance {#relevance}, {#count} link(s): "{~title}"':
    "{classes}（{confidence}），相关度 {relevance}，{count} 个链接：“{title}”",
  "{*name}, by a person": "{name}（人工标注）",
  "{*name}, by a model": "{name}（模型标注）",
  "{id}, with {#count} item(s)": "{id}，含 {count} 个条目",
  "next due: {*why}": "下次回访：{why}",
  "--revisit gives one interval": "--revisit 指定了固定的间隔",
  "it is junk, gone or failing, so it waits for the longest interval":
    "它是垃圾页、已消失或一直失败，所以按最长间隔等待",
  "by its {#own} revisits and its directory's {#group}, it may change every {*time}":
    "根据它的 {own} 次回访和所在目录的 {group} 次回访，它大约每 {time}变一次",
  "{*why}, and its relevance is {#relevance}": "{why}，相关度为 {relevance}",
  "{*why}; --revisit allows no sooner": "{why}；--revisit 不允许更早",
  "{*why}; --revisit allows no later": "{why}；--revisit 不允许更晚",
  "a sitemap or a feed has a new date for it": "站点地图或订阅源给出了它的新日期",
  "It looks as if a script would fill it in. `trotline inspect URL --render always` shows that.":
    "它的内容似乎要靠脚本生成。可以用 `trotline inspect URL --render always` 查看。",
  "It shows next to no text. A request that was refused or failed may have left it empty.":
    "它几乎没有文字。可能是某个请求被拒绝或失败所致。",
  "It would not be fetched in any case: robots.txt forbids it ({~rule}).":
    "它无论如何都不会被抓取：robots.txt 禁止访问（{rule}）。",
  "These are the last {#shown} of its {#count} requests.": "这是它 {count} 次请求中的最后 {shown} 次。",
  "Retention has removed a part of this crawl's past, so this may be incomplete.":
    "该任务的部分历史已过保留期，结果可能不完整。",
  "The search for a link to it stopped after {#seconds} s; --timeout allows more.":
    "查找指向它的链接在 {seconds} 秒后中止；`trotline why --timeout` 可以查得更久。",

  // Why a page got its class.
  "it is a document": "它是文档",
  "the plug-in says so": "由插件判定",
  "the site gave this body for {#count} URLs": "该网站对 {count} 个 URL 返回了同样的内容",
  "its address and title have {~words}": "地址和标题中有 {words}",
  "its text has {~words}": "文字中有 {words}",
  "its markup has {~words}": "标记中有 {words}",
  'its {*part} says "{~phrase}"': "{part}中写着“{phrase}”",
  "its {*part} reads as {*kind}": "{part}像是{kind}",
  "its {*part} does not read as {*kind}": "{part}不像{kind}",
  "no {*feature}": "没有{feature}",
  "a password field": "有密码输入框",
  "password field": "密码输入框",
  scripts: "脚本",
  frames: "框架",
  "a refresh": "有自动跳转",
  refresh: "自动跳转",
  "a headline that repeats its title": "有与标题一致的大标题",
  "headline that repeats its title": "与标题一致的大标题",
  "a link to a next page": "有下一页链接",
  "link to a next page": "下一页链接",
  "og:type article": "og:type article 声明",
  "JSON-LD for an article": "文章的 JSON-LD",
  "JSON-LD for a product": "商品的 JSON-LD",
  "JSON-LD for a collection": "合集的 JSON-LD",
  "the path of a front page": "路径像首页",
  "not the path of a front page": "路径不像首页",
  "the path of a listing": "路径像列表页",
  "not the path of a listing": "路径不像列表页",
  "a title of {#count} bytes": "标题长 {count} 字节",
  "{#count} steps in its path": "路径有 {count} 层",
  "{#count} words in the end of its path": "路径末段有 {count} 个词",
  "{#count} digits in its path": "路径中有 {count} 个数字",
  "{#count} paragraphs": "{count} 个段落",
  "{#count} long paragraphs": "{count} 个长段落",
  "{#count} subheadings": "{count} 个小标题",
  "{#count} <article> elements": "{count} 个 <article> 元素",
  "{#count} code blocks": "{count} 个代码块",
  "{#count} sentences": "{count} 个句子",
  "{#count} pictures": "{count} 张图片",
  "{#count} form fields": "{count} 个表单字段",
  "{#count} prices": "{count} 个价格",
  "{#count} bytes of main text": "正文 {count} 字节",
  "{#count} sentences of main text": "正文有 {count} 个句子",
  "{#count} bytes of text outside links": "链接以外的文字 {count} 字节",
  "{#count} bytes of prose": "成段文字 {count} 字节",
  "{#count} bytes of prose together and with few links": "连续且少链接的成段文字 {count} 字节",
  "{#count} bytes in a mean block of main text": "正文平均每块 {count} 字节",
  "a longest paragraph of {#count} bytes": "最长的段落 {count} 字节",
  "{#count} links as long as headlines": "{count} 个像标题一样长的链接",
  "{#count} alike cards with links": "{count} 张带链接的同类卡片",
  "{#count} alike cards with links in its main text": "正文中有 {count} 张带链接的同类卡片",
  "{#count} sentences in 1,000 bytes": "每千字节 {count} 个句子",
  "{#count} pictures in 1,000 bytes amid its main text": "正文区域每千字节 {count} 张图片",
  "{#count} links in 1,000 bytes amid its main text": "正文区域每千字节 {count} 个链接",
  "{#share} of its text is {*what}": "文字中 {share} 是{what}",
  "{#share} of its main text is {*what}": "正文中 {share} 是{what}",
  "{#share} of the text below its headline is links": "大标题以下的文字中 {share} 是链接",
  "{#share} of the text amid its main text is links": "正文区域的文字中 {share} 是链接",
  "{#share} of the text amid its main text is left out": "正文区域的文字中 {share} 未被收入正文",
  links: "链接",
  prose: "成段文字",
  "links as long as headlines": "像标题一样长的链接",
  "in alike cards with links": "带链接的同类卡片",
  "main text": "正文",
  "long paragraphs": "长段落",
  digits: "数字",
  code: "代码",
  "four words make {#share} of its {*what}": "四个词占了{what}的 {share}",
  "{#share} of the words in its {*what} are repeats": "{what}中 {share} 的词是重复的",
  '{#share} of its prose is words such as "the"': "成段文字中 {share} 是“的”这类虚词",
  "{#share} of its prose is words that its links use": "成段文字中 {share} 是链接里用到的词",

  // Proposals and their evidence.
  "schema {name} for {~glob}": "抽取规则 {name}，适用于 {glob}",
  "thresholds: {+thresholds}": "阈值：{thresholds}",
  "withhold {#value}": "不输出 {value}",
  "prune {#value}": "不跟进 {value}",
  "abandon {#value}": "放弃网站 {value}",
  "dry_after {#value}": "枯竭后结束 {value}",
  none: "无",
  "{#count} label(s), model-labelled by {~model}": "{count} 条标注，由模型 {model} 给出",
  "the defaults of Trotline {version}": "Trotline {version} 的默认值",
  "values that {~name} pointed at": "{name} 标出的值",
  "options to `tune`": "tune 命令的选项",
  "a file": "文件",
  examples: "示例",
  repair: "自动修复",
  "an LLM": "大语言模型",
  "the LLM {~model}": "大语言模型 {model}",
  "Nothing like it is active, so all of it is new:": "当前没有同类内容生效，以下全部是新增的：",
  "Its difference from {name}, which is active:": "与当前生效的 {name} 的差异：",
  off: "关闭",
  "a page gives no record if its probability of junk is {#value} or more":
    "垃圾页概率达到 {value} 的页面不输出记录",
  "a page's links are not followed at {#value} or more": "垃圾页概率达到 {value} 的页面，不跟进其中的链接",
  "a site is given up if its pages average {#value} or more, after {#count} pages":
    "抓取 {count} 个页面后，平均垃圾页概率达到 {value} 的网站会被放弃",
  "a crawl with a topic ends once {#count} pages have brought next to nothing relevant":
    "设有主题的任务，连续 {count} 个页面几乎都不相关时结束",
  "It would change {#changed} of {#count} recently stored page(s).":
    "在最近存储的 {count} 个页面中，它会改变 {changed} 个。",
  "{*what}: {#before} → {#after}": "{what}：{before} → {after}",
  records: "记录",
  items: "条目",
  "items with {~field}": "有 {field} 的条目",
  "pages on which it fails": "执行失败的页面",
  "junk pages": "垃圾页",
  "links not followed": "不跟进的链接",
  "pages not fetched, their site given up": "因网站被放弃而不抓取的页面",
  "site given up": "放弃该网站",
  "{*fate}, withheld": "{fate}，不输出记录",
  "{*fate}, links not followed": "{fate}，不跟进链接",
  "Warning: {*problem}.": "警告：{problem}。",
  "It has not been tried on any page.": "它还没有在任何页面上试过。",
  "It fails: a field fills on none of its samples.": "它不可用：有字段在所有样例上都没有取到值。",
  "No page was left to test it on; give more pages to see whether it holds.":
    "没有其他页面可供验证；需要更多页面才能知道它是否可靠。",
  "It repairs {version}, whose {~fields} stopped filling on {site}.":
    "它修复的是 {version}，其字段 {fields} 在 {site} 上已取不到值。",
  "The fields were found by their look and their labels, so check the values.":
    "这些字段是根据外观和标签找到的，请核对取值。",
  "It could not find {~fields}.": "没能找到 {fields}。",
  "on {url}, {*why}": "在 {url} 上，{why}",
  "`{~selector}` matches nothing": "`{selector}` 没有匹配到元素",
  "`{~start}` matches {#count}, but `{~selector}` matches nothing":
    "`{start}` 匹配到 {count} 个元素，但 `{selector}` 没有匹配",
  "{*failure}; give it an example from that page too": "{failure}；请在那个页面上也标出这个值",
  "'{~field}' is left out, because no selector gives its examples; check that the pages share a template":
    "已略去“{field}”：没有选择器能得到它的示例值，请确认这些页面使用同一个模板",
  "no selector gives the examples of '{~field}'; check that the pages share a template":
    "没有选择器能得到“{field}”的示例值，请确认这些页面使用同一个模板",
  "'{~field}' does not give {~value}, its example on {url}; check that the pages share a template":
    "“{field}”没有得到 {url} 上的示例值 {value}，请确认这些页面使用同一个模板",
  "{version} has drifted on {site} ({~fields}). {*repair}.":
    "{version} 在 {site} 上已失效（{fields}）。{repair}。",
  "A repair is being drafted": "正在起草修复方案",
  "No repair: {*cause}": "无法修复：{cause}",
  "nothing on the new pages looks like the former values": "新页面上没有与原来的值相似的内容",
  "Kafka no longer has its pages": "Kafka 中已没有这些页面",
  "`trotline approve {id}` shows a repair": "提案 {id} 是它的修复方案",
  "Its repair {id} was revoked, so those fields are empty again":
    "它的修复方案 {id} 已被撤销，这些字段又取不到值了",

  // Confirmations.
  "Published {#count} seed(s) for the crawl {~name}.": "已为任务 {name} 提交 {count} 个种子。",
  "Added {#count} seed(s) to the existing crawl {~name}.": "已向现有任务 {name} 添加 {count} 个种子。",
  "{*done} It waits for a worker of `trotline up` or `trotline worker`.":
    "{done}它在等待 `trotline up` 或 `trotline worker` 启动的 worker。",
  "Paused {site}, in every crawl.": "已在所有任务中暂停 {site}。",
  "Resumed {site}, in every crawl.": "已在所有任务中继续 {site}。",
  "Stopped {site}, in every crawl.": "已在所有任务中停止 {site}。",
  "Paused the crawl {~name}.": "已暂停任务 {name}。",
  "Resumed the crawl {~name}.": "已继续任务 {name}。",
  "Stopped the crawl {~name}.": "已停止任务 {name}。",
  "The crawl {~name} will ask again for its known pages.": "任务 {name} 将重新请求已知的页面。",
  "The crawl {~name} will ask again for its failed URLs.": "任务 {name} 将重试失败的 URL。",
  "Approved {id}: {*what}.": "已批准 {id}：{what}。",
  "{*done} It applies to the pages that are asked for from now on.": "{done}它适用于从现在起请求的页面。",
  "Rejected {id}.": "已驳回 {id}。",
  "Revoked {id}.": "已撤销 {id}。",
  "{*done} The active one is {*what}.": "{done}当前生效的是{what}。",
  "{*done} The fields that it repaired will be empty again.": "{done}它修复过的字段将再次取不到值。",
  "Labelled {url} as {*name}.": "已把 {url} 标为{name}。",
  "Proposed {id}. It has no effect until it is approved.": "已提交提案 {id}，批准后才会生效。",
  "The same was proposed before as {id}.": "同样的内容此前已作为 {id} 提交过。",

  // Warnings about downloads and failures.
  "The crawl has not finished, so the file has only what it has found so far.":
    "任务尚未结束，文件中只有目前已抓到的内容。",
  "Kafka has only {#some} of the crawl's {#count} records, since the others have expired.":
    "该任务的 {count} 条记录中，Kafka 里只剩 {some} 条，其余已过期。",
  "Cut {#rows} row(s) to Excel's {#limit} characters a cell{~marked}. A .jsonl or .parquet file has them whole.":
    "有 {rows} 行被截断到 Excel 单元格的上限 {limit} 个字符。JSON Lines 文件中是完整的。",
  "No items: none of the {#count} record(s) has any. Compare their URLs with the schema's --match. If it was approved after the crawl, use `trotline reprocess`.":
    "没有条目：这 {count} 条记录都没有条目。请对照抽取规则适用的 URL。如果规则是在抓取之后才批准的，请使用 `trotline reprocess`。",
  "The crawl may yet try {#count} more URL(s) again, so it lists those when it ends.":
    "还有 {count} 个 URL 可能会再试一次，任务结束时才会列出。",
  "The list lacks {#count} failed URL(s), since those have expired or failed under an earlier release. After `trotline crawl --retry-failed`, it has those that still fail.":
    "列表中缺少 {count} 个失败的 URL，因为它们已过期或是在旧版本下失败的。重试之后，仍然失败的会列在这里。",

  // Errors.
  "Trotline did not answer in time.": "Trotline 没有及时响应。",
  "Trotline does not answer. Is it still running?": "Trotline 没有响应。它还在运行吗？",
  "the server answered with HTTP {#status}": "服务器返回了 HTTP {status}",
  "the broker did not answer in time; `trotline doctor` checks it":
    "Kafka 没有及时响应；可以用 `trotline doctor` 检查",
  "say who you are with --by NAME": "请先填写你的名字",
  "line {#number}: {*problem}": "第 {number} 行：{problem}",
  "{~text} is not an http(s) URL; write it like https://example.org/":
    "{text} 不是 http(s) URL；请写成 https://example.org/ 的形式",
  "{~text} is not a valid URL; check its host and port": "{text} 不是有效的 URL；请检查域名和端口",
  "no URL to seed; give at least one": "请至少填写一个 URL",
  "{~name} cannot name a crawl: use up to 100 letters, digits, spaces and . _ - : @ + /, starting with a letter or digit":
    "{name} 不能用作任务名称：请使用最多 100 个文字、数字、空格和 . _ - : @ + /，并以文字或数字开头",
  "{~text} is not a duration; write it like 90s, 15m, 2h or 7d":
    "{text} 不是时长；请写成 90s、15m、2h 或 7d 的形式",
  "--published-since takes a date like 2026-12-01 or an age like 7d, not {~text}":
    "发布日期应写成 2026-12-01 或 7d 的形式，而不是 {text}",
  "--revisit takes an interval like 6h, or the shortest and the longest like 10m..7d, each from 1s to 3650d; not {~text}":
    "回访间隔应写成 6h，或写出最短和最长间隔，如 10m..7d（1s 至 3650d），而不是 {text}",
  "{flag} is for pages in a browser; add --render auto or --render always":
    "{flag} 只适用于渲染的页面；请开启浏览器渲染",
  "a crawl named {~name} exists already; choose another name": "已经有一个名为 {name} 的任务；请换一个名称",
  "no crawl is named {~name}; `trotline status` lists the crawls":
    "没有名称或 ID 为 {name} 的任务；请从列表中选择",
  "the crawl {~name} has been deleted": "任务 {name} 已被删除",
  "the crawl {~name} is only just starting": "任务 {name} 正在启动",
  "the crawl {~name} has already finished; a new seed reopens it":
    "任务 {name} 已经结束；添加新的种子可以重新打开它",
  "a newer crawl has taken the name {~name}, so {id} cannot run again; to fetch its URLs, write them to a file with `trotline records` or `failures`, and seed that":
    "名称 {name} 已被更新的任务占用，{id} 无法再次运行；可以下载它的 URL，再作为种子提交",
  "Kafka no longer has that record": "Kafka 中已没有这条记录",
  "Kafka no longer has the version before this one, so there is no diff":
    "Kafka 中已没有上一个版本，无法比较差异",
  "no proposal has the id {~id}; `trotline proposals` lists them": "没有 ID 为 {id} 的提案；请从列表中选择",
  "that is not the proposal that you were shown; look at it again": "这不是你刚才看到的提案；请重新查看",
  "what is active has changed since you were shown this; look at it again":
    "你看到之后，当前生效的内容变了；请重新查看",
  "someone was quicker, and {id} is now {*state}; look at it again":
    "有人先一步做了决定，{id} 现在{state}；请重新查看",
  "cannot {action} {id}, which is {*state}; {~hint}": "无法执行这项操作：{id} 现在{state}",
  "{url} is no HTML page, or its stored copy has expired; choose another":
    "{url} 不是 HTML 页面，或者存储的副本已过期；请换一个",
  "{~glob} does not match {url}, where you pointed; widen it": "{glob} 不匹配你标注过的 {url}；请放宽范围",
  "--match is compared with the whole URL; write it like 'https://shop.example/item/*', in up to {#limit} characters":
    "它要匹配完整的 URL；请写成 https://shop.example/item/* 的形式，最多 {limit} 个字符",
  "a schema's name has up to {#limit} letters, digits, dots and dashes, like {~name}":
    "规则名称最多 {limit} 个字符，只能用文字、数字、点和连字符，例如 {name}",
  "the value for '{~field}' is no link and no picture; choose another type":
    "“{field}”的值不是链接或图片；请换一种类型",
  "the value for '{~field}' has no text; choose another type": "“{field}”的值没有文字；请换一种类型",
  "{~value}, the example for '{~field}', is no number; write it like 1305":
    "“{field}”的值 {value} 不是数字；请换一种类型",
  "{~value}, the example for '{~field}', is no date; write it like 2026-12-25, from 1980 on":
    "“{field}”的值 {value} 不是日期；请换一种类型",
  "the draft fails, so it is not proposed: {*cause}": "草稿不可用，没有提交：{cause}",
  "newer pages have changed the draft since you were shown it; look at it again":
    "新抓到的页面改变了草稿；请重新查看",
  "the download is unknown, so Trotline must have restarted; start it again":
    "找不到这次下载，Trotline 可能重启过；请重新下载",
  "it was cancelled, or its connection broke": "下载被取消，或连接中断了",
  "the browser did not start it": "浏览器没有开始下载",
  "{#count} downloads are under way; try again when one has ended":
    "已有 {count} 个下载在进行；请等其中一个结束后再试",

  // The help of the crawl options.
  "a word or phrase to look for, in any language; give the main one first":
    "要寻找的词或短语，可以是任何语言；最重要的写在最前面",
  "a word or phrase that puts a link or page last": "含有这些词的链接或页面排到最后",
  "look for more pages like this one": "寻找与这些页面类似的页面",
  "a sentence that says what to look for": "用一句话说明要找什么",
  "how to order the queue; the others are baselines": "队列的排序方式；默认值以外的只用于对照",
  "which links to follow": "跟进哪些链接",
  "follow only links whose whole URL matches": "只跟进完整 URL 符合通配符的链接",
  "follow no link whose whole URL matches": "不跟进完整 URL 符合通配符的链接",
  "URLs to ask for; 0 is no limit": "最多请求多少个 URL；0 表示不限",
  "links from a seed; 0 is no limit": "距种子最多几层链接；0 表示不限",
  "such as 90s, 15m, 2h or 7d": "例如 90s、15m、2h 或 7d",
  "what a record's text holds": "记录的 text 字段包含什么",
  "read the sitemaps that robots.txt names, or else /sitemap.xml":
    "读取 robots.txt 列出的站点地图，没有则读取 /sitemap.xml",
  "the main text is these elements, on pages that have them":
    "页面中有这些元素时，以它们作为正文（CSS 选择器）",
  "the text never holds these elements": "正文中不包含这些元素（CSS 选择器）",
  "only pages whose whole URL matches give records; links are followed":
    "只有完整 URL 符合通配符的页面才输出记录；链接照常跟进",
  "older pages give no record; such as 2026-12-01 or 7d": "更早的页面不输出记录；例如 2026-12-01 或 7d",
  "run until stopped, and visit each page again; such as 6h or 10m..7d":
    "持续运行并回访每个页面，直到被停止；例如 6h 或 10m..7d",
  "follow links to PDF and office files, and give a record for each":
    "抓取 PDF 和 Office 文件，并为每个文件输出记录",
  "use a browser: for pages that need one, or for all": "用浏览器渲染需要的页面，或所有页面",
  "a rendered page is not done until this is there": "等这个元素出现后，渲染才算完成（CSS 选择器）",
  'scroll a rendered page to its end, or press its "load more", up to this often':
    "渲染时滚动到页底或点击“加载更多”的最多次数",
};
