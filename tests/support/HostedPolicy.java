import java.util.Map;
import org.apache.kafka.common.errors.PolicyViolationException;
import org.apache.kafka.server.policy.CreateTopicPolicy;

/** Confluent Cloud's limits on topics, and stricter rules for topics whose names ask for them. */
public class HostedPolicy implements CreateTopicPolicy {
    @Override
    public void validate(RequestMetadata request) {
        String topic = request.topic();
        Map<String, String> settings = request.configs();
        if (topic.startsWith("__")) {
            return;
        }
        if (Long.parseLong(settings.getOrDefault("max.message.bytes", "0")) > 8 << 20) {
            throw new PolicyViolationException("messages are limited to 8 MiB");
        }
        if (Long.parseLong(settings.getOrDefault("segment.bytes", "1073741824")) < 50 << 20) {
            throw new PolicyViolationException("segments take at least 50 MiB");
        }
        if (settings.containsKey("flush.messages")) {
            throw new PolicyViolationException("not editable");
        }
        if (topic.equals("first-release.failures")) {
            throw new PolicyViolationException("only the administrator creates topics");
        }
        boolean mustExpire = topic.startsWith("never-forever") || topic.startsWith("expiring") && !topic.endsWith(".control");
        if (mustExpire && "-1".equals(settings.get("retention.ms"))) {
            throw new PolicyViolationException("data must expire");
        }
    }

    @Override
    public void configure(Map<String, ?> settings) {}

    @Override
    public void close() {}
}
