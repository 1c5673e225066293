package shop;

import io.opentelemetry.api.OpenTelemetry;
import io.opentelemetry.instrumentation.logback.appender.v1_0.OpenTelemetryAppender;
import java.util.List;
import org.springframework.ai.chat.client.ChatClient;
import org.springframework.ai.chat.client.advisor.MessageChatMemoryAdvisor;
import org.springframework.ai.chat.memory.ChatMemory;
import org.springframework.ai.tool.annotation.Tool;
import org.springframework.boot.SpringApplication;
import org.springframework.boot.autoconfigure.SpringBootApplication;

@SpringBootApplication
public class Shop {
  public static class Stock {
    @Tool(name = "check_stock", description = "Looks an item up.")
    public String check(String item) {
      return "4 left in aisle C";
    }
  }

  public static void main(String[] arguments) {
    try (var context = SpringApplication.run(Shop.class)) {
      OpenTelemetryAppender.install(context.getBean(OpenTelemetry.class));
      var client = context.getBean(ChatClient.Builder.class)
          .defaultSystem("You help at a garden centre.")
          .defaultTools(new Stock())
          .defaultAdvisors(MessageChatMemoryAdvisor.builder(context.getBean(ChatMemory.class)).build())
          .build();
      for (var question : List.of("Is the fig sapling in stock?", "How often should I water it?")) {
        client.prompt(question).advisors(advisor -> advisor.param(ChatMemory.CONVERSATION_ID, "garden")).call().content();
      }
    }
    System.exit(0);
  }
}
