<configuration>
  <appender name="otel" class="io.opentelemetry.instrumentation.logback.appender.v1_0.OpenTelemetryAppender" />
  <logger name="org.springframework.ai.chat.observation" level="INFO">
    <appender-ref ref="otel" />
  </logger>
</configuration>
